// A reduction has its caller's floating-point modes, whichever thread runs it.
#include <cfenv>
#include <cfloat>
#include <cmath>

#include "api/fixture.hpp"
#include "base/float_modes.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

class FloatingPoint : public Api {
 protected:
  ~FloatingPoint() override { std::fesetenv(FE_DFL_ENV); }

  /// Sums `first` from rank 0, `second` from rank 1 and zeros from the rest, with the caller away.
  template <class Real>
  void expect_sum(Real first, Real second, Real expected) {
    const std::vector<Real> operands(1 << 16, me == 0 ? first : me == 1 ? second : 0);
    std::vector<Real> sums(operands.size(), -1);
    Request summing = world.iallreduce(operands, sums, sum);
    EXPECT_TRUE(eventually([&] { return peek(sums.back()) != -1; }));
    absence.meet();
    summing.wait();
    const impl::FloatModesScope exact{impl::FloatModes::standard};
    EXPECT_EQ(std::ranges::count(sums, expected), std::ssize(sums)) << sums.front();
  }

  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "one rank adds nothing";
    expect_sum(1.0, 2.0, 3.0);  // the engine starts with the standard modes
  }

  Absence& absence = Absence::of_world();
};

TEST_F(FloatingPoint, TheEngineRoundsAsTheCallerDoes) {
  std::fesetround(FE_UPWARD);
  expect_sum(1.0, 0x1p-80, 1 + DBL_EPSILON);
  expect_sum(1.0L, 0x1p-200L, 1 + LDBL_EPSILON);
  std::fesetround(FE_TONEAREST);
  expect_sum(1.0, 0x1p-80, 1.0);
}

TEST_F(FloatingPoint, TheEngineFlushesToZeroAsTheCallerDoes) {
  impl::FloatControl control = impl::FloatControl::read();
#if defined(__x86_64__)
  control.sse |= 1 << 15;
#else
  control.fpcr |= 1 << 24;
#endif
  control.write();
  expect_sum(1.5 * DBL_MIN, -DBL_MIN, 0.0);
  std::fesetenv(FE_DFL_ENV);
  expect_sum(1.5 * DBL_MIN, -DBL_MIN, DBL_MIN / 2);
}

TEST_F(FloatingPoint, AnOverflowInTheBackgroundDoesNotTrap) {
  if (::feenableexcept(FE_OVERFLOW) < 0) GTEST_SKIP() << "this processor has no traps";
  expect_sum(DBL_MAX, DBL_MAX, HUGE_VAL);
  EXPECT_EQ(::fegetexcept(), FE_OVERFLOW);
}

TEST_F(FloatingPoint, AnAtomicSumRoundsAsItsOriginDoes) {
  double value = 1;
  const Exposure exposure = expose(value, Permission::read_write);
  Descriptor<double> firsts = exposure.descriptor();
  world.bcast(firsts, Rank{0});
  if (me == last) {
    std::fesetround(FE_UPWARD);
    fetch_and_op(firsts, sum, 0x1p-80);
    std::fesetround(FE_TONEAREST);
  }
  world.barrier();
  EXPECT_EQ(peek(value), me == 0 ? 1 + DBL_EPSILON : 1);
}

}  // namespace
}  // namespace weft::test

// That each C++ type and operator reaches the right kernel, and users' own operators.
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <memory>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

class Operators : public Api {
 protected:
  /// Rank 0 gives `first`, and all others `rest`.
  template <class T>
  T reduced(T first, T rest, auto op) {
    T value = me == 0 ? first : rest;
    world.allreduce(value, op);
    return value;
  }

  template <class... T>
  void expect_arithmetic() {
    const auto is_right = [&]<class Type>(Type) {
      const auto of = [](int value) { return static_cast<Type>(value); };
      const int least = static_cast<double>(of(-2)) < 0 ? -2 : 2;
      // Several values, which a kernel of another width would run together.
      std::array values{of(least), of(1), of(3)};
      world.allreduce(values, sum);
      const Type smallest = reduced(of(least), of(3), min);
      return values == std::array{of(least * ranks), of(ranks), of(3 * ranks)} &&
             smallest == of(least);
    };
    EXPECT_THAT((std::array{is_right(T{})...}), testing::Each(true));
  }
};

TEST_F(Operators, KnowEveryArithmeticType) {
  expect_arithmetic<char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
                    unsigned long long, float, double, long double, float16, bfloat16>();
}

TEST_F(Operators, EachHasItsMeaning) {
  EXPECT_EQ(reduced(3, 2, product), 3 << (ranks - 1));
  EXPECT_EQ(reduced(3, -1, max), 3);
  EXPECT_EQ(reduced(~0U, 1U, max), ~0U);
  EXPECT_EQ(reduced(false, true, logical_and), false);
  EXPECT_EQ(reduced(true, false, logical_or), true);
  EXPECT_EQ(reduced(true, true, logical_xor), ranks % 2 == 1);
  EXPECT_EQ(reduced(6, 3, bit_and), ranks > 1 ? 2 : 6);
  EXPECT_EQ(reduced(std::byte{6}, std::byte{3}, bit_or), std::byte(ranks > 1 ? 7 : 6));
  EXPECT_EQ(reduced(6, 3, bit_xor), ranks % 2 == 0 ? 5 : 6);
}

TEST_F(Operators, TakeComplexNumbers) {
  using namespace std::complex_literals;
  EXPECT_EQ(reduced(1.0if, 1.0if, sum), std::complex<float>(0, float(ranks)));
  EXPECT_EQ(reduced(1.0i, 2.0 + 0i, product), std::complex<double>(0, 1 << (ranks - 1)));
  EXPECT_EQ(reduced(1.0il, 1.0il, sum), std::complex<long double>(0, ranks));
}

TEST_F(Operators, LocateTheLowestIndexOfAnExtreme) {
  std::vector<Located<double>> values{{-1.0 * me, me}, {5, last - me}};
  std::vector<Located<double>> found(2);
  world.allreduce(values, found, minloc);
  EXPECT_EQ(found, (std::vector<Located<double>>{{-1.0 * last, last}, {5, 0}}));
  world.iallreduce(values, found, maxloc).wait();
  EXPECT_EQ(found, (std::vector<Located<double>>{{0, 0}, {5, 0}}));

  Located beside_nans{me == last ? 1.0F : std::nanf(""), std::size_t(me)};
  world.allreduce(beside_nans, minloc);
  EXPECT_EQ(beside_nans.index, last);
}

int larger(int a, int b) { return std::max(a, b); }

TEST_F(Operators, MayBeFunctions) {
  int value = me;
  world.allreduce(value, larger);
  EXPECT_EQ(value, last);
  value = me;
  world.iallreduce(value, commutative(larger)).wait();
  EXPECT_EQ(value, last);
}

TEST_F(Operators, CombineStructsInRankOrder) {
  struct alignas(32) Digits {
    Digits(long digits, long power) : value{digits}, scale{power} {}
    long value;
    long scale;
  };
  long expected = 0;
  for (int rank = 0; rank < ranks; ++rank) expected = 10 * expected + rank + 1;
  std::vector<Digits> numbers(1000, {me + 1, 10});
  world.allreduce(numbers, [](const Digits& a, const Digits& b) {
    return Digits{a.value * b.scale + b.value, a.scale * b.scale};
  });
  EXPECT_EQ(numbers.front().value, expected);
  EXPECT_EQ(numbers.back().value, expected);
}

TEST_F(Operators, ARequestKeepsItsOwnCopy) {
  auto modulus = std::make_shared<int>(5);
  const std::weak_ptr<int> watched = modulus;
  int value = 3;
  Request request = world.persistent_allreduce(
      value, commutative([kept = std::move(modulus)](int a, int b) { return (a + b) % *kept; }));
  request.start();
  request.wait();
  EXPECT_EQ(value, 3 * ranks % 5);
  EXPECT_FALSE(watched.expired());
  request = {};
  world.barrier();
  EXPECT_TRUE(watched.expired());
}

}  // namespace
}  // namespace weft::test

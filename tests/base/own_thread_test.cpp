#include "base/own_thread.hpp"

#include <gtest/gtest.h>

#include <cfenv>

namespace weft::impl {
namespace {

bool blocks(int signal) {
  sigset_t blocked{};
  ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return ::sigismember(&blocked, signal) == 1;
}

TEST(OwnThread, BlocksSignalsAndHasStandardModesButLeavesItsStarterAlone) {
  std::fesetround(FE_DOWNWARD);
  const int traps = ::feenableexcept(FE_INVALID) < 0 ? 0 : FE_INVALID;
  start_own_thread<std::jthread>("to test", [](const std::stop_token& /*stop*/) {
    EXPECT_TRUE(blocks(SIGTERM) && blocks(SIGALRM) && blocks(SIGUSR1));
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    EXPECT_EQ(::fegetexcept(), 0);
  }).join();
  EXPECT_FALSE(blocks(SIGTERM));
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  EXPECT_EQ(::fegetexcept(), traps);
  std::fesetenv(FE_DFL_ENV);
}

TEST(FloatModes, EveryRoundingSurvivesTheTrip) {
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(rounding);
    const FloatControl before = FloatControl::read();
    EXPECT_TRUE(FloatControl::of(own_float_modes()).acts_as(before));
    EXPECT_EQ(own_float_modes() == FloatModes::standard, rounding == FE_TONEAREST);
  }
}

}  // namespace
}  // namespace weft::impl

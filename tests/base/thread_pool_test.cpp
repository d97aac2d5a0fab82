#include "base/thread_pool.hpp"

#include <gtest/gtest.h>

#include <array>
#include <latch>
#include <thread>

namespace weft::impl {
namespace {

/// No piece ends before all have begun, so each needs a thread of its own.
struct Rendezvous final : ThreadPool::Work {
  void run_piece(std::size_t index) noexcept override {
    all_begun.arrive_and_wait();
    ++runs.at(index);
  }
  std::latch all_begun{3};
  std::array<int, 3> runs{};
};

TEST(ThreadPool, WakesItsHandsAndRunsEachPieceOnce) {
  ThreadPool thread_pool;
  std::array<Doorbell, 2> bells;
  std::vector<std::jthread> hands;
  for (Doorbell& bell : bells) {
    thread_pool.enlist(bell);
    hands.emplace_back([&](const std::stop_token& stop) {
      const std::stop_callback wake{stop, [&] { bell.ring_in_order(); }};
      for (auto ticket = bell.arm(); !stop.stop_requested(); ticket = bell.arm()) {
        thread_pool.help();
        bell.sleep(ticket, std::chrono::hours{1});
      }
    });
  }
  for (int round = 0; round < 200; ++round) {
    Rendezvous work;
    thread_pool.share(work, 3);
    EXPECT_EQ(work.runs, (std::array{1, 1, 1}));
  }
}

}  // namespace
}  // namespace weft::impl

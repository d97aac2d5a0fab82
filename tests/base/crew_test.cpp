#include "base/crew.hpp"

#include <gtest/gtest.h>

#include <array>
#include <latch>
#include <thread>

namespace weft::impl {
namespace {

/// No piece ends before all have begun, so each needs a thread of its own.
struct Rendezvous final : Crew::Work {
  void run_piece(std::size_t index) noexcept override {
    all_begun.arrive_and_wait();
    ++runs.at(index);
  }
  std::latch all_begun{3};
  std::array<int, 3> runs{};
};

TEST(Crew, WakesItsHandsAndRunsEachPieceOnce) {
  Crew crew;
  std::array<Doorbell, 2> bells;
  std::vector<std::jthread> hands;
  for (Doorbell& bell : bells) {
    crew.enlist(bell);
    hands.emplace_back([&](const std::stop_token& stop) {
      const std::stop_callback wake{stop, [&] { bell.ring_in_order(); }};
      for (auto ticket = bell.arm(); !stop.stop_requested(); ticket = bell.arm()) {
        crew.help();
        bell.sleep(ticket, std::chrono::hours{1});
      }
    });
  }
  for (int round = 0; round < 200; ++round) {
    Rendezvous work;
    crew.share(work, 3);
    EXPECT_EQ(work.runs, (std::array{1, 1, 1}));
  }
}

}  // namespace
}  // namespace weft::impl

#include "transport/ofi/match_window.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>
#include <vector>

namespace weft::impl {
namespace {

struct WindowEnd {
  MatchWindow window;
  /// On their way here, in no order.
  std::vector<MatchWindow::Notice> notices;

  void tell(WindowEnd& other) {
    if (!window.is_notice_due()) return;
    other.notices.push_back(window.notice());
    window.count_notice();
  }
  void hear(std::size_t which) {
    if (notices.empty()) return;
    std::swap(notices[which % notices.size()], notices.back());
    window.accept(notices.back());
    notices.pop_back();
  }
};

TEST(MatchWindows, BoundWhatWaitsAndLetAllThroughWithNoReceivePosted) {
  EXPECT_TRUE(rc::check([](std::uint32_t seed) {
    std::mt19937 random{seed};
    WindowEnd sender;
    WindowEnd receiver;
    constexpr int count = 500;
    int sent = 0;
    std::uint64_t waiting = 0;
    for (int step = 0; sent < count; ++step) {
      RC_ASSERT(step < 100 * count);
      if (random() % 2 == 0 && sender.window.ask()) {
        sender.window.count_sent(false);
        ++sent;
        RC_ASSERT(++waiting <= MatchWindow::size);
      }
      if (random() % 2 == 0 && waiting != 0 && receiver.window.needs_draining()) {
        receiver.window.count_taken(false);
        --waiting;
      }
      if (random() % 4 == 0) sender.tell(receiver);
      if (random() % 4 == 0) receiver.tell(sender);
      if (random() % 8 == 0) sender.hear(random());
      if (random() % 8 == 0) receiver.hear(random());
    }
  }));
}

TEST(MatchWindows, AskForDrainsUntilACancellationIsOut) {
  MatchWindow sender;
  MatchWindow receiver;
  sender.count_sent(false);
  receiver.accept(sender.notice());
  EXPECT_FALSE(receiver.needs_draining());
  sender.count_sent(true);
  EXPECT_TRUE(sender.is_notice_due());
  receiver.accept(sender.notice());
  receiver.count_taken(false);
  EXPECT_TRUE(receiver.needs_draining());
  receiver.count_taken(true);
  EXPECT_FALSE(receiver.needs_draining());
}

}  // namespace
}  // namespace weft::impl

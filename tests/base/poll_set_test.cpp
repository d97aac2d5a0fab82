// Each sleep here would outlast the test's time limit if nothing woke it.
#include "base/poll_set.hpp"

#include <gtest/gtest.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <thread>

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

TEST(PollSet, ARingFromAnotherProcessWakesEveryThread) {
  void* const shared =
      ::mmap(nullptr, sizeof(Doorbell), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Doorbell& doorbell = *new (shared) Doorbell;
  PollSet watch{doorbell};
  const Doorbell::Ticket ticket = doorbell.arm();
  const pid_t ringer = ::fork();
  if (ringer == 0) {
    std::this_thread::sleep_for(50ms);
    doorbell.ring();
    ::_exit(0);
  }
  const auto sleep = [&] {
    watch.sleep(ticket, 1h);
    EXPECT_TRUE(doorbell.has_rung(ticket));
  };
  const std::jthread first{sleep};
  const std::jthread second{sleep};
  sleep();
  ::waitpid(ringer, nullptr, 0);
}

TEST(PollSet, AnotherThreadTakesOverTheDescriptorsWhenTheirWatcherLeaves) {
  Doorbell doorbell;
  PollSet watch{doorbell};
  const FileDescriptor event{::eventfd(0, EFD_CLOEXEC)};
  watch.add(event.get());
  const Doorbell::Ticket ticket = doorbell.arm();
  const std::jthread impatient{[&] {
    watch.sleep(ticket, 50ms);
    ::eventfd_write(event.get(), 1);
  }};
  std::this_thread::sleep_for(10ms);
  watch.sleep(ticket, 1h);
  EXPECT_FALSE(doorbell.has_rung(ticket));
  eventfd_t count = 0;
  EXPECT_EQ(::eventfd_read(event.get(), &count), 0);
}

}  // namespace
}  // namespace weft::impl

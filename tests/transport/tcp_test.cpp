// Weft's own TCP, between transports of this process on loopback, and against bare sockets.
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/resource.h>

#include <deque>
#include <thread>

#include <poll.h>
#include "transport/recorder.hpp"
#include "transport/stage.hpp"
#include "transport/tcp/tcp_transport.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Rank 0 of a job of its own.
struct TcpMember {
  explicit TcpMember(JobKey job_key) : key{job_key} {
    const std::vector<Device> devices = list_interfaces();
    network.choose(devices, "auto", merge(std::vector{Host{{}, "stack", devices}}));
    transport = std::make_unique<TcpTransport>(network, 0);
  }

  Process meet(TcpMember& other) {
    return launcher.table.add(JobInfo::of(other.launcher, other.key))[Rank{0}];
  }
  [[nodiscard]] std::string address() { return launcher.lookup({}, tcp::address_key(0)); }

  JobKey key;
  Stage launcher{key};
  JoinedNetwork network{launcher, launcher.table, {1s, 2s}};
  std::unique_ptr<TcpTransport> transport;
  Recorder sink;
};

/// Leaves the process no descriptor to open.
class NoDescriptors {
 public:
  NoDescriptors() {
    ::getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit none{0, before_.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &none);
  }
  ~NoDescriptors() { ::setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
};

class Tcp : public testing::Test {
 protected:
  void poll_until(const auto& done) {
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (!done()) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      for (TcpMember* const member : {&one, &other}) {
        if (member->transport) member->transport->poll(member->sink);
      }
    }
  }
  void poll_for(std::chrono::milliseconds time) {
    const auto end = std::chrono::steady_clock::now() + time;
    poll_until([&] { return std::chrono::steady_clock::now() > end; });
  }

  static bool try_to_send(Connection& connection, const std::string& text) {
    const Packet packet = packet_of(text);
    return connection.post(packet.header, packet.payload) == Posted::done;
  }
  void send(Connection& connection, const std::string& text) {
    poll_until([&] { return try_to_send(connection, text); });
  }
  void expect_both_to_work() {
    send(*to_other, "genuine");
    poll_until([&] { return !other.sink.payloads.empty(); });
    EXPECT_THAT(other.sink.payloads, ElementsAre("genuine"));
  }

  /// What is logged as this ends the job.
  static std::string last_words_of(const auto& work) {
    testing::internal::CaptureStderr();
    EXPECT_THROW(work(), Aborted);
    return testing::internal::GetCapturedStderr();
  }
  std::string last_words_of_polling() {
    return last_words_of([&] { poll_for(30s); });
  }

  static Socket call(const std::string& text) {
    const SocketAddress address{text};
    Socket socket = address.open();
    pollfd ready{socket.get(), POLLOUT};
    EXPECT_TRUE(address.connect(socket) == 0 || ::poll(&ready, 1, 10'000) == 1);
    return socket;
  }
  static void say(const Socket& socket, const auto& plain) {
    EXPECT_EQ(::send(socket.get(), &plain, sizeof plain, 0), sizeof plain);
  }
  /// A bare socket that `other` takes for `one`.
  Socket impersonate() {
    Socket socket = call(other.address());
    say(socket, tcp::Greeting{one.network.own_name(), other.network.own_name()});
    tcp::Greeting answer;
    poll_until([&] { return ::recv(socket.get(), &answer, sizeof answer, 0) > 0; });
    return socket;
  }
  static bool is_closed(const Socket& socket) {
    char byte = 0;
    const ssize_t count = ::recv(socket.get(), &byte, 1, 0);
    return count == 0 || (count < 0 && errno == ECONNRESET);
  }

  TcpMember one{1};
  TcpMember other{2};
  std::unique_ptr<Connection> to_other = one.transport->connect(one.meet(other));
  std::unique_ptr<Connection> to_one = other.transport->connect(other.meet(one));
};

TEST_F(Tcp, PacketsOfAllSizesArriveInOrderThroughASocketThatFills) {
  std::deque<std::string> texts;
  std::vector<Packet> packets;
  for (std::size_t i = 0; i < 600; ++i) {
    texts.emplace_back(i % 3 == 0 ? tcp::longest_payload - i : i % 40,
                       static_cast<char>('a' + i % 26));
    packets.push_back(packet_of(texts.back()));
  }
  std::span<const Packet> rest{packets};
  bool was_full = false;
  poll_until([&] {
    for (std::size_t count = 1; count != 0 && !rest.empty(); rest = rest.subspan(count)) {
      count = to_other->post_some(rest);
    }
    was_full |= !to_other->is_locally_complete(to_other->mark());
    return other.sink.payloads.size() == texts.size();
  });
  EXPECT_TRUE(was_full);
  EXPECT_TRUE(std::ranges::equal(other.sink.payloads, texts));
  poll_until([&] { return to_other->is_delivered(); });
}

TEST_F(Tcp, EndsThatCallAtOnceGetOneConnection) {
  EXPECT_FALSE(try_to_send(*to_other, "early"));
  EXPECT_FALSE(try_to_send(*to_one, "early"));
  send(*to_one, "back");
  expect_both_to_work();
  poll_until([&] { return !one.sink.payloads.empty(); });
  EXPECT_THAT(one.sink.payloads, ElementsAre("back"));
  EXPECT_EQ(one.network.dropped() + other.network.dropped(), 0);
}

TEST_F(Tcp, AProcessReachesItself) {
  send(*one.transport->connect(Process{0}), "own");
  poll_until([&] { return !one.sink.payloads.empty(); });
  EXPECT_THAT(one.sink.payloads, ElementsAre("own"));
}

TEST_F(Tcp, StrangersAreDroppedAndCounted) {
  const ProcessName callee = other.network.own_name();
  const std::array<tcp::Greeting, 3> greetings{
      {{{7, 0}, callee}, {{one.key, 2}, callee}, {one.network.own_name(), {other.key, 1}}}};
  for (const tcp::Greeting& greeting : greetings) {
    const Socket socket = call(other.address());
    say(socket, std::pair{greeting, Header{.size = ~0U}});
    poll_until([&] { return is_closed(socket); });
  }
  say(call(other.address()), "GET /");
  poll_until([&] { return other.network.dropped() == 4; });
  expect_both_to_work();
}

TEST_F(Tcp, CallersThatSayNothingHoldNobodyUpAndAreDroppedInTime) {
  std::vector<Socket> silent;
  for (int count = 0; count < 200; ++count) {
    silent.push_back(call(other.address()));
    poll_for(0ms);
  }
  expect_both_to_work();
  poll_until([&] { return other.network.dropped() == silent.size(); });
  EXPECT_TRUE(std::ranges::all_of(silent, is_closed));
}

TEST_F(Tcp, AResetWithinAMessageEndsTheJobAndNamesThePeer) {
  {
    const Socket socket = impersonate();
    say(socket, std::pair{Header{.size = 100}, 0L});
    poll_for(10ms);
    const linger reset{1, 0};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  }
  EXPECT_THAT(last_words_of_polling(),
              HasSubstr("to rank 0 of another job broke within a message: Connection reset"));
  EXPECT_THAT(other.sink.payloads, testing::IsEmpty());
}

TEST_F(Tcp, AConnectionThatEndsWithItsRankIsNoError) {
  expect_both_to_work();
  other.transport.reset();
  poll_until([&] { return !one.transport->is_quiet(); });
  one.launcher.table.record_departure(one.meet(other));
  poll_until([&] { return one.transport->is_quiet(); });
  EXPECT_TRUE(try_to_send(*to_other, "dropped"));
}

TEST_F(Tcp, ALengthThatNoRankSendsEndsTheJob) {
  const Socket socket = impersonate();
  say(socket, Header{.size = ~0U});
  EXPECT_THAT(last_words_of_polling(), HasSubstr("a length that no rank sends"));
}

TEST_F(Tcp, ACallToAFullQueueGetsThroughOnceThereIsRoom) {
  const std::string address = other.address();
  for (int descriptor = 3; descriptor < 100; ++descriptor) {
    int is_listening = 0;
    socklen_t size = sizeof is_listening;
    ::getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size);
    if (is_listening != 0) ::listen(descriptor, 0);
  }
  const Socket filler = call(address);
  EXPECT_FALSE(try_to_send(*to_other, "early"));
  expect_both_to_work();
}

TEST_F(Tcp, APortThatRefusesEndsTheJobAndNamesThePeer) {
  const std::string address = other.address();
  other.transport.reset();
  EXPECT_FALSE(try_to_send(*to_other, "early"));
  EXPECT_THAT(last_words_of_polling(), HasSubstr("cannot reach rank 0 of another job at " +
                                                 address + " within 1 s: Connection refused"));
}

TEST_F(Tcp, APeerThatComputesEarnsAWarningAndStillGetsItsMessage) {
  EXPECT_FALSE(try_to_send(*to_other, "early"));
  testing::internal::CaptureStderr();
  for (RunningTime time; time.elapsed() < 2500ms; std::this_thread::sleep_for(1ms)) {
    one.transport->poll(one.sink);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("still waiting after 1 s"));
  expect_both_to_work();
}

class StarvedTcp : public Tcp {
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "UBSan opens a pipe to check an object's type, and finds fault if it cannot";
#endif
  }
};

TEST_F(StarvedTcp, AShortageOfDescriptorsThatPassesIsWaitedOut) {
  {
    const NoDescriptors none;
    EXPECT_FALSE(try_to_send(*to_other, "early"));
    poll_for(50ms);
  }
  expect_both_to_work();
}

TEST_F(StarvedTcp, ACallerWithNoDescriptorNamesTheLimit) {
  const auto starve = [&] {
    const NoDescriptors none;
    send(*to_other, "never");
  };
  EXPECT_THAT(last_words_of(starve),
              AllOf(HasSubstr("cannot reach rank 0"), HasSubstr("ulimit -n")));
}

TEST_F(StarvedTcp, SoDoesAListener) {
  const Socket caller = call(other.address());
  const auto starve = [&] {
    const NoDescriptors none;
    poll_for(30s);
  };
  EXPECT_THAT(last_words_of(starve), AllOf(HasSubstr("cannot accept"), HasSubstr("ulimit -n")));
}

}  // namespace
}  // namespace weft::impl

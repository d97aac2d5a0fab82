// The transport on a real provider, between endpoints of this process on loopback.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>
#include <numeric>
#include <thread>

#include "transport/ofi/fabric_transport.hpp"
#include "transport/recorder.hpp"
#include "transport/stage.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t own_key = 42;

class Loopback : public testing::Test {
 protected:
  /// Remote copies are cut as on a card that has a limit.
  static Fabric& with_short_messages(Fabric& joined) {
    joined.device().info->ep_attr->max_msg_size = 100'000;
    return joined;
  }

  template <class Done>
  void poll_until(const Done& done) {
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (!done()) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      transport.poll(sink);
    }
  }

  bool run(Direction direction, RemoteMemory remote, std::vector<int>& local) {
    outcome.reset();
    EXPECT_TRUE(connection->start({direction, remote, as_writable_bytes(std::span{local}),
                                   Completion::to<&Loopback::on_transferred>(*this)}));
    poll_until([&] { return outcome.has_value(); });
    return outcome.value_or(false);
  }
  void on_transferred(std::uint64_t /*label*/, bool succeeded) { outcome = succeeded; }

  Stage launcher{own_key};
  Fabric fabric{launcher, launcher.table, {.completion_batch = 3, .timeouts = {1s}}};
  FabricTransport transport{with_short_messages(fabric), 0};
  std::unique_ptr<Connection> connection = transport.connect(Process{0});
  Recorder sink;
  std::optional<bool> outcome;
};

TEST_F(Loopback, IsChosenOnOneHostAndTakesNoSignal) {
  EXPECT_TRUE(fabric.device().is_loopback);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGINT, SIGTERM}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    Dl_info owner{};
    ::dladdr(reinterpret_cast<void*>(action.sa_handler), &owner);
    // Only a sanitizer may have one.
    EXPECT_TRUE(owner.dli_fname == nullptr || std::strstr(owner.dli_fname, "san.so")) << signal;
  }
}

TEST_F(Loopback, PacketsOfAllSizesArriveInOrderAloneOrInBatches) {
  const std::size_t most = transport.limits(Process{0}).payload;
  std::vector<std::string> texts;
  texts.reserve(600);
  for (std::size_t i = 0; i < 600; ++i) {
    texts.emplace_back(i % 7 == 0 ? most - i : i % 40, static_cast<char>('a' + i % 26));
  }
  std::vector<Packet> packets;
  packets.reserve(texts.size());
  for (const std::string& text : texts) packets.push_back(packet_of(text));
  std::span<const Packet> rest{packets};
  poll_until([&] {
    while (rest.size() > 300 && connection->post(rest[0].header, rest[0].payload) == Posted::done) {
      rest = rest.subspan(1);
    }
    if (rest.size() <= 300) rest = rest.subspan(connection->post_some(rest));
    return rest.empty();
  });
  poll_until([&] {
    return sink.payloads.size() == texts.size() &&
           connection->is_locally_complete(connection->mark());
  });
  EXPECT_TRUE(sink.payloads == texts);
}

TEST_F(Loopback, ReadsAndWritesMoreThanOneMessageHolds) {
  std::vector<int> exposed(260'001);
  std::iota(exposed.begin(), exposed.end(), 0);
  std::vector<int> local(exposed.size());
  const std::span bytes = as_writable_bytes(std::span{exposed});
  const std::unique_ptr<Exposure> to_read = connection->expose(bytes, Direction::read);
  EXPECT_TRUE(run(Direction::read, to_read->where(), local));
  EXPECT_TRUE(local == exposed);

  std::ranges::reverse(local);
  const std::unique_ptr<Exposure> to_write = connection->expose(bytes, Direction::write);
  EXPECT_TRUE(run(Direction::write, to_write->where(), local));
  poll_until([&] { return local == exposed; });
}

TEST_F(Loopback, DropsAndCountsFramesOfAnotherJobOrOfNone) {
  fid_ep* const endpoint = transport.endpoint().transmitter();
  const fi_addr_t self = transport.endpoint()
                             .domain()
                             .add_address(transport.endpoint().name())
                             .value_or(FI_ADDR_NOTAVAIL);
  const std::vector<std::vector<std::byte>> frames{frame_of({own_key + 1}, {"foreign"}),
                                                   std::vector(5, std::byte{0xff}),
                                                   frame_of({own_key}, {"genuine"})};
  for (const std::vector<std::byte>& frame : frames) {
    poll_until([&] { return ::fi_inject(endpoint, frame.data(), frame.size(), self) == 0; });
  }
  poll_until([&] { return !sink.payloads.empty(); });
  EXPECT_THAT(sink.payloads, ElementsAre("genuine"));
  EXPECT_EQ(fabric.dropped(), 2);
}

/// Rank 0 of a job of two, with a table and a device of its own.
struct Member {
  explicit Member(JobKey job_key) : key{job_key} {}

  Process meet(Member& other) {
    return launcher.table.add(JobInfo::of(other.launcher, other.key))[Rank{0}];
  }

  JobKey key;
  Stage launcher{key};
  Fabric fabric{launcher, launcher.table, {}};
  FabricTransport transport{fabric, 0};
  Recorder sink;
};

TEST(Jobs, ExchangePacketsOnceTheyHaveAddedEachOtherAndNoSooner) {
  Member parent{1};
  Member child{2};
  Member stranger{3};
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  const auto poll_until = [&](const auto& done) {
    while (!done()) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      for (Member* const one : {&parent, &child, &stranger}) one->transport.poll(one->sink);
    }
  };
  const auto send = [&](Connection& connection, const std::string& text) {
    const Packet packet = packet_of(text);
    poll_until([&] { return connection.post(packet.header, packet.payload) == Posted::done; });
  };

  // The child numbers the parent's job after another, so the two tables differ.
  child.meet(stranger);
  const auto to_child = parent.transport.connect(parent.meet(child));
  const auto to_parent = child.transport.connect(child.meet(parent));
  const auto from_stranger = stranger.transport.connect(stranger.meet(parent));
  const std::string long_text(20'000, 'x');
  send(*from_stranger, "uninvited");
  send(*to_child, "hello");
  send(*to_child, long_text);
  send(*to_parent, "reply");
  poll_until([&] {
    return child.sink.payloads.size() == 2 && !parent.sink.payloads.empty() &&
           parent.fabric.dropped() != 0;
  });
  EXPECT_THAT(child.sink.payloads, ElementsAre("hello", long_text));
  EXPECT_THAT(child.sink.senders, ElementsAre(4, 4));
  EXPECT_THAT(parent.sink.payloads, ElementsAre("reply"));
  EXPECT_THAT(parent.sink.senders, ElementsAre(2));
  EXPECT_EQ(parent.fabric.dropped(), 1);
  EXPECT_EQ(child.fabric.dropped(), 0);
}

TEST(StartUp, EndsWhenAPeerDoesNotAnswerAndNamesIt) {
  Stage launcher{own_key};
  Fabric fabric{launcher, launcher.table, {.timeouts = {1s}}};
  FabricTransport transport{fabric, 0};
  const FabricTransport never_polled{fabric, 0};
  const std::unique_ptr<Connection> connection = transport.connect(Process{1});
  Recorder sink;
  const auto insist = [&] {
    while (connection->post({}, {}) == Posted::retry) transport.poll(sink);
    while (true) transport.poll(sink);
  };
  fabric.begin_start_up();
  testing::internal::CaptureStderr();
  EXPECT_THROW(insist(), Aborted);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("cannot reach rank 1 at " + describe(fabric.device())),
                    HasSubstr("WEFT_DEVICES can name")));
}

TEST(OfiEndpoint, OffersNoDescriptorOfAProviderThatMayNotSignalIt) {
  Stage launcher{own_key};
  Device device = Fabric{launcher, launcher.table, {}}.device();
  for (const bool is_trusted : {true, false}) {
    device.signals_descriptor = is_trusted;
    Domain domain{std::make_shared<OpenDevice>(device, 2), 0};
    OfiEndpoint endpoint{domain, 1, nullptr};
    EXPECT_EQ(endpoint.wait_descriptor() >= 0, is_trusted);
    EXPECT_TRUE(is_trusted || endpoint.prepare_to_sleep() < 1ms);
  }
}

class SilentPeer : public testing::Test {
 protected:
  /// Returns what was logged.
  std::string insist_for(std::chrono::milliseconds time) {
    testing::internal::CaptureStderr();
    const auto end = std::chrono::steady_clock::now() + time;
    try {
      while (std::chrono::steady_clock::now() < end && connection->post({}, {}) == Posted::retry) {
        transport.poll(sink);
        std::this_thread::sleep_for(1ms);
      }
    } catch (const Aborted&) {
      has_aborted = true;
    }
    return testing::internal::GetCapturedStderr();
  }

  Stage launcher{own_key};
  Fabric fabric{launcher, launcher.table, {.timeouts = {1s, 2s}}};
  FabricTransport transport{fabric, 0};
  std::unique_ptr<FabricTransport> peer = std::make_unique<FabricTransport>(fabric, 0);
  std::unique_ptr<Connection> connection = transport.connect(Process{1});
  Recorder sink;
  bool has_aborted = false;
};

TEST_F(SilentPeer, ThatIsBusyAfterStartUpEarnsAWarningAndStillGetsItsMessage) {
  std::string log;
  while (log.empty()) log = insist_for(1s);
  EXPECT_THAT(log, HasSubstr("still waiting after 1 s for rank 1"));
  ASSERT_FALSE(has_aborted);
  for (bool is_sent = false; sink.payloads.empty(); peer->poll(sink)) {
    is_sent = is_sent || connection->post({}, {}) == Posted::done;
    transport.poll(sink);
  }
}

TEST_F(SilentPeer, ThatIsSlowToStartHasUntilTheHostTimeout) {
  fabric.begin_start_up();
  EXPECT_THAT(insist_for(60s),
              AllOf(HasSubstr("still waiting after 1 s"), HasSubstr("within 2 s")));
  EXPECT_TRUE(has_aborted);
}

// To a rank, a suspension is a gap between two polls.
TEST_F(SilentPeer, IsNotBlamedForTimeInWhichThisRankDidNotRun) {
  fabric.begin_start_up();
  insist_for(10ms);
  std::this_thread::sleep_for(2100ms);
  EXPECT_EQ(insist_for(10ms), "");
  EXPECT_FALSE(has_aborted);
}

TEST_F(SilentPeer, WhoseHostIgnoresConnectionsAfterStartUpHasUntilTheHostTimeout) {
  // A port whose queue is full drops what comes, as a host does in an outage.
  const FileDescriptor port{::socket(AF_INET, SOCK_STREAM, 0)};
  const FileDescriptor filler{::socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  ASSERT_TRUE(::bind(port.get(), name, size) == 0 && ::listen(port.get(), 0) == 0 &&
              ::getsockname(port.get(), name, &size) == 0 &&
              ::connect(filler.get(), name, size) == 0);
  fabric.publish_endpoint(0, {reinterpret_cast<const char*>(name), size});
  EXPECT_THAT(insist_for(60s), AllOf(HasSubstr("still waiting after 1 s"),
                                     HasSubstr("within 2 s: Connection timed out")));
  EXPECT_TRUE(has_aborted);
}

TEST_F(SilentPeer, ThatCannotBeReachedAfterStartUpEndsTheJob) {
  peer.reset();
  EXPECT_THAT(insist_for(60s),
              AllOf(HasSubstr("cannot reach rank 1"), HasSubstr("1 s: Connection refused")));
  EXPECT_TRUE(has_aborted);
}

}  // namespace
}  // namespace weft::impl

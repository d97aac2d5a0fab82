#include "watchdog/failure_detector.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

namespace weft::impl::watchdog {
namespace {

/// One of two on a host.
class Half final : public Launcher {
 public:
  explicit Half(int rank) {
    self_ = Process{rank};
    size_ = 2;
    hosts_ = ProcessMapping::from_list(std::array{0}, size_);
  }

  void publish(std::string_view /*name*/, std::string_view /*bytes*/) override {}
  void fence() override {}
  std::string lookup(Process /*owner*/, std::string_view /*name*/) override {
    return std::to_string(::getpid());  // the job's name
  }
  void leave() override {}
  [[noreturn]] void abort(int status) override { std::_Exit(status); }
};

TEST(KeepAlive, APeerThatDropsItIsLostOnlyIfItHasGone) {
  const std::uint64_t job_key = 7;
  Half first{0};
  Half second{1};
  OutOfBand own{first, job_key, ""};
  auto peer = std::make_unique<OutOfBand>(second, job_key, "");
  FailureDetector detector{first, own};
  detector.join_ring();

  EXPECT_TRUE(peer->take_call());
  EXPECT_THAT(detector.check(), testing::IsEmpty());
  peer.reset();
  EXPECT_THAT(detector.check(),
              testing::ElementsAre(testing::Field(&FailureDetector::News::text,
                                                  "rank 1 is lost: its process has ended")));
}

TEST(OutOfBand, AnIdleCallerHoldsUpNobodyAndTheNameIsNotTheKey) {
  const std::uint64_t job_key = 0xabcdef12'abcdef12;
  Half first{0};
  Half second{1};
  OutOfBand own{first, job_key, ""};
  OutOfBand peer{second, job_key, ""};
  const Address address = own.directory().address_of(Process{1});
  EXPECT_THAT(address, testing::Not(testing::HasSubstr("abcdef")));

  const Clock::time_point deadline = Clock::now() + std::chrono::seconds{5};
  Connection idle = Connection::to(address, deadline);
  const Connection keyless =
      send_query(Connection::to(address, deadline), {.kind = Query::Kind::verdict}, deadline);
  const Connection told = own.tell(Process{1}, {.kind = Query::Kind::alert});
  const auto next_kind = [&] {
    const std::optional<OutOfBand::Call> call = peer.take_call();
    return call ? std::optional{call->query.kind} : std::nullopt;
  };
  EXPECT_EQ(next_kind(), Query::Kind::alert);
  EXPECT_EQ(next_kind(), std::nullopt);
  idle.say(encode(Query{.kind = Query::Kind::summary, .job_key = job_key}), deadline);
  EXPECT_EQ(next_kind(), Query::Kind::summary);
}

}  // namespace
}  // namespace weft::impl::watchdog

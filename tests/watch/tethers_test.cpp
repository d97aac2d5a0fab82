#include "watch/tethers.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

namespace weft::impl::watch {
namespace {

/// One of two on a host.
class Half final : public Launcher {
 public:
  explicit Half(int rank) : self_{rank} {}

  [[nodiscard]] Process self() const override { return self_; }
  [[nodiscard]] int size() const override { return 2; }
  [[nodiscard]] int real_host_of(Process /*process*/) const override { return 0; }
  [[nodiscard]] int program_number() const override { return 0; }
  void publish(std::string_view /*name*/, std::string_view /*bytes*/) override {}
  void fence() override {}
  std::string lookup(Process /*owner*/, std::string_view /*name*/) override { return ""; }
  void leave() override {}
  [[noreturn]] void abort(int status) override { std::_Exit(status); }

 private:
  Process self_;
};

TEST(Tether, APeerThatDropsItIsLostOnlyIfItHasGone) {
  const std::uint64_t job_key = static_cast<std::uint64_t>(::getpid()) << 32;
  const Group node = Group::range(Process{0}, 2);
  Half first{0};
  Half second{1};
  Switchboard own{first, node, job_key, ""};
  auto peer = std::make_unique<Switchboard>(second, node, job_key, "");
  Tethers tethers{first, own};
  ASSERT_EQ(tethers.tie(), std::nullopt);

  EXPECT_TRUE(peer->take_call());
  EXPECT_THAT(tethers.check(), testing::IsEmpty());
  peer.reset();
  EXPECT_THAT(tethers.check(), testing::ElementsAre(testing::Field(
                                   &Tethers::News::text, "rank 1 is lost: its process has ended")));
}

}  // namespace
}  // namespace weft::impl::watch

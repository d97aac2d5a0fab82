// The watchdog's ring alone, as on a network whose devices have no IP address, with each rank taken
// for a host. It prints its process id, and then the ring's first news, until the file `go` exists.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "watchdog/failure_detector.hpp"

namespace weft::impl::watchdog {
namespace {

class HostForEach final : public Launcher {
 public:
  HostForEach() {
    self_ = real_->self();
    size_ = real_->size();
    hosts_ = ProcessMapping::from_names(size_, [](Process rank) { return std::to_string(rank); });
  }

  void publish(std::string_view name, std::string_view bytes) override {
    real_->publish(name, bytes);
  }
  void fence() override { real_->fence(); }
  std::string lookup(Process owner, std::string_view name) override {
    return real_->lookup(owner, name);
  }
  void leave() override { real_->leave(); }
  [[noreturn]] void abort(int status) override { std::_Exit(status); }

 private:
  std::unique_ptr<Launcher> real_ = join_launcher();
};

void say(const auto& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void run() {
  HostForEach launcher;
  publish_job_name(launcher);
  launcher.fence();
  OutOfBand out_of_band{launcher, 7, ""};
  launcher.fence();
  FailureDetector detector{launcher, out_of_band};
  detector.join_ring();
  bool has_told = false;
  while (::access("go", F_OK) != 0) {
    if (std::optional<OutOfBand::Call> call = out_of_band.take_call()) {
      detector.accept(call->query, std::move(call->connection));
      say(::getpid());
    }
    for (const FailureDetector::News& news : detector.check()) {
      if (news.is_own && launcher.self() == 0 && !std::exchange(has_told, true)) say(news.text);
    }
    ::usleep(20'000);
  }
  launcher.fence();
  launcher.leave();
}

}  // namespace
}  // namespace weft::impl::watchdog

int main() { weft::impl::watchdog::run(); }  // NOLINT(bugprone-exception-escape)

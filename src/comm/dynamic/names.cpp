#include "comm/dynamic/names.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "base/hex.hpp"
#include "base/own_thread.hpp"
#include "comm/job_state.hpp"
#include "watchdog/sockets.hpp"

namespace weft::impl {
namespace {

watchdog::Clock::time_point deadline_of_answer() {
  return watchdog::Clock::now() + std::chrono::seconds{10};
}

/// A thread that answers at an abstract socket, so the name ends with its process.
class Publication {
 public:
  Publication(const std::string& address, std::string port)
      : listener_{listen_at_name(address)},
        port_{std::move(port)},
        thread_{start_own_thread("to publish a name", [this] { serve(); }, "weft-name")} {}
  ~Publication() {
    ::shutdown(listener_.get(), SHUT_RDWR);
    thread_.join();
  }
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;

 private:
  void serve() const {
    for (pollfd watched{listener_.get(), POLLIN, 0}; (watched.revents & ~POLLIN) == 0;
         ::poll(&watched, 1, -1)) {
      std::optional<watchdog::Connection> caller = watchdog::Connection::accept(listener_);
      if (caller && caller->is_trusted()) caller->say(to_hex(port_), deadline_of_answer());
    }
  }

  Socket listener_;
  std::string port_;
  std::thread thread_;
};

class NamesOfHost final : public NameService {
 public:
  /// It is never destroyed, since a child of `fork` has none of its threads.
  static NamesOfHost& get() {
    static auto* const names = new NamesOfHost;
    return *names;
  }

  bool publish_name(const std::string& name, const std::string& port) override {
    if (look_up_name(name)) return false;
    const std::lock_guard lock{mutex_};
    return publications_.try_emplace(name, address_of(name), port).second;
  }
  bool unpublish_name(const std::string& name) override {
    const std::lock_guard lock{mutex_};
    return publications_.erase(name) != 0;
  }
  std::optional<std::string> look_up_name(const std::string& name) override {
    constexpr std::size_t longest = 1 << 16;
    auto publisher = watchdog::Connection::to(address_of(name), deadline_of_answer());
    const auto port = publisher ? publisher.hear(longest, deadline_of_answer()) : std::nullopt;
    return port ? std::optional{from_hex(*port, "the name's publisher")} : std::nullopt;
  }

 private:
  static std::string address_of(const std::string& name) {
    return fmt::format("@weft-name/{}/{}", ::geteuid(), name);
  }

  std::mutex mutex_;
  std::map<std::string, Publication> publications_;
};

NameService& keeper_of(const ServiceName& name) {
  NameService* const launchers = name.scope ? nullptr : job_state().launcher.name_service();
  return launchers != nullptr ? *launchers : NamesOfHost::get();
}

/// One short word, whatever the service is called. A launcher's names need no scope.
std::string word_for(const ServiceName& name) {
  const bool is_of_host = &keeper_of(name) == &NamesOfHost::get();
  const std::string scope = is_of_host ? name.scope.value_or(job_state().family) : "";
  return fmt::format(
      "{:x}", std::hash<std::string>{}(fmt::format("{}/{}/{}", scope.size(), scope, name.service)));
}

}  // namespace

void publish_name(const ServiceName& name, const std::string& port) {
  if (keeper_of(name).publish_name(word_for(name), port)) return;
  fail(Errc::service, "the name \"{}\" is published already, or the launcher keeps no names",
       name.service);
}

void unpublish_name(const ServiceName& name, const std::string& port) {
  NameService& keeper = keeper_of(name);
  const std::string word = word_for(name);
  if (keeper.look_up_name(word) == port && keeper.unpublish_name(word)) return;
  fail(Errc::service, "this process has not published the name \"{}\" for that port", name.service);
}

std::string look_up_name(const ServiceName& name) {
  std::optional<std::string> port = keeper_of(name).look_up_name(word_for(name));
  if (!port) fail(Errc::name, "nobody has published the name \"{}\"", name.service);
  return *std::move(port);
}

}  // namespace weft::impl

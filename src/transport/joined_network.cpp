#include "transport/joined_network.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/host.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/socket.hpp"

namespace weft::impl {
namespace {

void warn_of_unused_card(const Device& chosen, const Host& all) {
  if (chosen.kind == Device::Kind::card || chosen.is_loopback || !all.beside_card ||
      all.names_provider || settings().transport == Settings::Transport::tcp) {
    return;
  }
  log_line(
      "using {} although the host of rank {} has an RDMA card, which libfabric does not offer on "
      "every host; see weft info, or set WEFT_DEVICES to accept this",
      describe(chosen), *all.beside_card);
}

}  // namespace

std::string own_network_stack() {
  struct stat space{};
  ::stat("/proc/self/ns/net", &space);
  return fmt::format("{}/{}", boot_id(), space.st_ino);
}

Host describe_own_host(const Launcher& launcher, std::vector<Device> devices) {
  Host host{launcher.self(), own_network_stack(), std::move(devices)};
  if (has_rdma_card()) host.beside_card = launcher.self();
  host.names_provider = !variable("FI_PROVIDER").empty();
  return host;
}

Host merge_published_hosts(Launcher& launcher, std::string name) {
  const auto merge_texts = [](std::span<const std::string> texts) {
    std::vector<Host> hosts;
    for (const std::string& text : texts) hosts.push_back(decode_host(text));
    return encode(merge(hosts));
  };
  return decode_host(launcher.merge_over_hosts(std::move(name), merge_texts));
}

JoinedNetwork::Timeouts JoinedNetwork::Timeouts::from_settings() {
  return {settings().connect_timeout, settings().host_timeout};
}

void JoinedNetwork::choose(const std::vector<Device>& devices, std::string_view names,
                           const Host& all) {
  const Process self = launcher_.self();
  const NetworkChoice choice = choose_network(all);
  device_ = choose_device(named_devices(devices, names), choice, names != "auto",
                          launcher_.on_host_of(self).rank_of(self).value_or(Rank{}));
  is_routed_ = choice.network.empty();
  if (names == "auto" && self == 0) warn_of_unused_card(device_, all);

  std::vector<Device> others = devices;
  std::erase_if(others, [&](const Device& device) { return device.provider != device_.provider; });
  all_devices_ = describe(others);
}

Socket JoinedNetwork::listen(const std::string& key) {
  Socket listener = listen_at_host(device_.address);
  launcher_.publish(key, fmt::format("{} {}", device_.address, listener.port()));
  return listener;
}

std::exception_ptr await_loss(std::optional<Process> peer) {
  using namespace std::chrono_literals;
  for (RunningTime waited; waited.elapsed() < 1s;) {
    if (peer && loss_of(*peer)) return loss_of(*peer);
    if (!peer && count_losses() != 0) return list_losses().front().error();
    std::this_thread::sleep_for(5ms);
  }
  return nullptr;
}

void JoinedNetwork::give_up(std::string_view cause, std::optional<Process> peer) const {
  const auto has_departed = [&] {
    return peer ? processes_.has_departed(*peer) : processes_.count_departures() != 0;
  };
  if (is_leaving_ || has_left_ || has_departed() || await_loss(peer) || has_departed()) return;
  launcher_.announce_abort(1);
  log_line("rank {}: {}. This rank uses {}; WEFT_DEVICES can name any of {}", launcher_.self(),
           cause, describe(device_), all_devices_);
  launcher_.abort(1);
}

// After start-up, a host that ignores connections may be in an outage that will pass. A host that
// accepts them has a rank which is busy: at start-up for a while, and later for any time.
void JoinedNetwork::judge(const Silence& silence) {
  // A large job can fill the queue of a busy peer's port by itself, with up to two connections from
  // each rank. The peer's host is assumed to have the same limit as this one.
  const bool may_be_queued =
      silence.error == ETIMEDOUT && processes_.size() > longest_listen_queue() / 2;
  const int error = may_be_queued ? 0 : silence.error;
  const bool is_long = silence.waited >= timeouts_.longest_silence();
  const bool is_lost = is_starting_
                           ? error != 0 || is_long
                           : error == ECONNREFUSED || error == EMFILE || (error != 0 && is_long);
  if (is_lost) {
    const std::string reason =
        error != 0 ? ": " + std::generic_category().message(error) + advice_for(error) : "";
    give_up(fmt::format("cannot reach {} within {} s{}", silence.description,
                        silence.waited.count(), reason),
            silence.peer);
  } else if (!has_warned_of_silence_.exchange(true)) {
    log_line("rank {}: still waiting after {} s for {}, which is busy or cannot be reached",
             launcher_.self(), silence.waited.count(), silence.description);
  }
}

void JoinedNetwork::count_dropped(std::uint64_t count, std::string_view what) {
  if (dropped_.fetch_add(count) != 0) return;
  log_line("rank {}: dropped {} from the network that is malformed or not of this job",
           launcher_.self(), what);
}

void StartUpLimit::check(const JoinedNetwork& network, bool has_moved) {
  using namespace std::chrono_literals;
  if (has_moved || !silence_) silence_.emplace();
  const std::chrono::seconds limit = network.timeouts().longest_silence();
  // The delay lets a rank that knows which peer is silent speak first.
  if (silence_->elapsed() > limit + 4s) {
    network.give_up(fmt::format("its peers have not answered within {} s", limit.count()));
  }
}

}  // namespace weft::impl

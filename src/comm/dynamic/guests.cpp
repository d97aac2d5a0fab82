#include "comm/dynamic/guests.hpp"

#include <cstring>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/poll_set.hpp"
#include "base/settings.hpp"
#include "comm/job_state.hpp"
#include "transport/mixed_transport.hpp"
#include "transport/tcp/tcp_transport.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {
namespace {

/// Unlike a job's own network, it never ends the job for a peer's sake.
class GuestNetwork final : public JoinedNetwork {
 public:
  explicit GuestNetwork(Launcher& launcher)
      : JoinedNetwork{launcher, impl::processes(), Timeouts::from_settings()} {}

  [[nodiscard]] int port() const { return port_; }

  Socket listen(const std::string& /*key*/) override {
    Socket listener = listen_everywhere();
    port_ = listener.port();
    return listener;
  }
  [[nodiscard]] int count_senders() const override { return 1024; }

  void give_up(std::string_view cause, std::optional<Process> peer) const override {
    if (!peer) return JoinedNetwork::give_up(cause, peer);
    impl::processes().record_loss({*peer, std::string{cause}});
  }

 private:
  int port_ = 0;
};

/// What the process table asks about guests.
class GuestBook {
 public:
  struct Entry {
    NodeName node;
    std::string address;
  };

  /// It is never destroyed, as the table is not.
  static GuestBook& get() {
    static auto* const book = new GuestBook;
    return *book;
  }

  void write(ProcessName guest, Entry entry) {
    const std::lock_guard lock{mutex_};
    entries_.insert_or_assign(guest, std::move(entry));
  }
  void erase(ProcessName guest) {
    const std::lock_guard lock{mutex_};
    entries_.erase(guest);
  }
  Entry read(ProcessName guest) {
    const std::lock_guard lock{mutex_};
    const auto found = entries_.find(guest);
    if (found != entries_.end()) return found->second;
    fail(Errc::group, "rank {} of another job has exited, or has never been met", guest.rank);
  }

 private:
  std::mutex mutex_;
  std::map<ProcessName, Entry> entries_;
};

std::mutex guests_mutex;

/// Returns its port.
int open_guest_network(JobState& job) {
  static GuestNetwork* opened = nullptr;
  const std::lock_guard lock{guests_mutex};
  if (opened != nullptr) return opened->port();
  auto network = std::make_unique<GuestNetwork>(job.launcher);
  auto transport = std::make_unique<TcpTransport>(*network, 0);
  if (job.contexts.watch() == nullptr) job.contexts.sleep_on(*new PollSet{job.contexts.doorbell()});
  job.contexts.watch()->add(transport->wait_descriptor());
  const auto is_local = [&job](Process peer) {
    return processes().is_own(peer) || job.node.contains(peer);
  };
  Context& context = job.contexts.first();
  const auto entered = context.enter();
  context.endpoints().wrap_transport([&](std::unique_ptr<Transport>&& own) {
    return std::make_unique<MixedTransport>(is_local, std::move(own), std::move(transport));
  });
  opened = network.release();
  return opened->port();
}

template <std::size_t size>
void write_field(std::array<char, size>& field, std::string_view text) {
  text.copy(field.data(), size - 1);
}

template <std::size_t size>
std::string_view text_in(const std::array<char, size>& field) {
  return {field.data(), ::strnlen(field.data(), size)};
}

Process enter_in_table(const BusinessCard& card) {
  const JobKey key = card.name.job;
  const auto entry_of = [key](Rank rank) { return GuestBook::get().read({key, rank}); };
  processes().add({key, card.job_size, [=](Rank rank) { return entry_of(rank).node; },
                   [=](Rank rank, std::string_view /*name*/) { return entry_of(rank).address; }});
  const std::optional<Process> guest = processes().find(card.name);
  if (!guest)
    fail(Errc::port, "a job of {} ranks has introduced its rank {}", card.job_size, card.name.rank);
  GuestBook::get().write(card.name, {card.node, address_at(text_in(card.whereabouts), card.port)});
  return *guest;
}

}  // namespace

BusinessCard own_business_card(Reach reach) {
  JobState& job = job_state();
  BusinessCard card{processes().name_of(job.self), processes().node_of(job.self),
                    job.node.own_seat(), job.launcher.size()};
  write_field(card.job_name, job.name);
  if (reach == Reach::node) return card;
  card.port = static_cast<std::uint16_t>(open_guest_network(job));
  card.watchdog_port = static_cast<std::uint16_t>(job.watchdog->listen_for_guests());
  write_field(card.whereabouts, own_whereabouts());
  return card;
}

void admit_guests(std::span<const BusinessCard> cards) {
  JobState& job = job_state();
  const JobKey own_key = processes().name_of(job.self).job;
  const NodeName own_node = processes().node_of(job.self);
  std::vector<std::pair<Process, watchdog::Address>> watchdogs;
  for (const BusinessCard& card : cards) {
    if (card.name.job == own_key) continue;
    const Process guest = enter_in_table(card);
    const bool is_in_node = card.node == own_node;
    if (is_in_node) job.node.admit(guest, card.seat);
    watchdogs.emplace_back(guest, is_in_node
                                      ? watchdog::local_address(text_in(card.job_name),
                                                                static_cast<int>(card.name.rank))
                                      : address_at(text_in(card.whereabouts), card.watchdog_port));
  }
  job.watchdog->add_guests(watchdogs);
}

void dismiss_exited_guests() {
  JobState& job = job_state();
  const std::lock_guard lock{guests_mutex};
  for (const Group& guests : job.node.list_exited_guests()) {
    if (job.registry.is_connected_to(guests)) continue;
    {
      Context& context = job.contexts.first();
      const auto entered = context.enter();
      context.or_halt([&] { context.endpoints().close(guests); });
    }
    job.node.dismiss(guests);
    for (const Process guest : guests.members()) GuestBook::get().erase(processes().name_of(guest));
  }
}

}  // namespace weft::impl

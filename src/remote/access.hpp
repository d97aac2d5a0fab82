// One context's remote memory: what it has exposed, and its operations on what others have. It is
// not thread-safe. Its parts are in origin.cpp, owner.cpp and access.cpp.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "remote/courier.hpp"
#include "remote/exposed.hpp"
#include "remote/host.hpp"
#include "remote/operation.hpp"

namespace weft::impl::remote {

class Access final : TransferObserver {
 public:
  Access(Transport& transport, LinkSource& links, int job_size, const Site& site);

  [[nodiscard]] const Site& site() const { return site_; }

  /// How many puts and gets have succeeded by that route.
  [[nodiscard]] std::uint64_t transfers_by(Route route) const {
    return transfers_[static_cast<std::size_t>(route)];
  }

  /// The memory may be scattered or empty. It, its layout and the counters must outlive the result.
  [[nodiscard]] Exposed expose(const View& memory, const Terms& terms = {});

  // These throw what they can tell at once, and have then changed nothing. The local memory must
  // be as long as the descriptor, and stay until the end. Transfers keep no order among themselves.
  Started put(const Descriptor& to, const View& from, const Notice& notice);
  Started get(const View& to, const Descriptor& from, const Notice& notice);
  /// Raises a counter to `value`, unless it is there already, and wakes its owner. That happens
  /// after every earlier operation of this context with that process has taken effect or failed.
  Started signal(const Descriptor& to, std::size_t counter, std::uint64_t value,
                 const Notice& notice);

  // As in `PacketSink`, for packets of the kind `remote_packet`.
  bool admits(Process from, const Header& header, std::span<const std::byte> payload);
  void deliver(Process from, const Header& header, std::span<const std::byte> payload);
  /// Follows each poll of the transport. Says whether anything happened.
  bool poll();

 private:
  friend class Exposed;

  /// The data that is arriving from a peer: of its put, or of this context's get.
  struct Inflow {
    Header opening;
    View target;
    std::size_t left = 0;
    /// Null for a get, and for a put that was refused.
    Entry* entry = nullptr;
    Verdict verdict{};
  };
  struct Loan {
    Ticket ticket;
    Entry* entry;
  };
  struct Partner {
    Process process;
    Link& link;
    Link::Limits limits;
    bool is_in_node;
    Courier courier{link, limits};
    bool is_listed_as_busy = false;
    /// The courier's backlog waits only for the next parcel, and not for room on the link.
    bool is_held = false;
    /// Operations that a signal could overtake, and all from such a signal on.
    std::size_t overtakable = 0;
    Queue<Operation*> waiting;
    Inflow inflow;
    std::vector<Loan> loans;
  };

  // access.cpp
  Partner& partner_of(Process process);
  /// Returns the parcel's number.
  std::uint64_t send(Partner& partner, const Parcel& parcel, bool is_followed = false);
  void mark_busy(Partner& partner);
  bool flush(Partner& partner);
  void on_data(Partner& partner, std::span<const std::byte> payload);

  // origin.cpp
  Started transfer(Permission use, const Descriptor& there, const View& here, const Notice& notice);
  Started count_transfer(Route route);
  void check(Permission use, const Descriptor& descriptor, const Claim& claim) const;
  Entry& own_entry(Permission use, const Claim& claim);
  std::optional<Route> copy_in_node(Partner& partner, Permission use, const Descriptor& there,
                                    const View& here, bool spare_the_kernel);
  Started start(Partner& partner, const Operation& wanted, const Notice& notice);
  bool launch_waiting(Partner& partner);
  void launch(Partner& partner, Operation& operation);
  void use_network(Partner& partner, Operation& operation);
  void use_packets(Partner& partner, Operation& operation);
  void on_transferred(std::uint32_t label, bool succeeded) override;
  void after_network(Partner& partner, Operation& operation, bool succeeded);
  [[nodiscard]] bool expects(const Partner& partner, const Header& header) const;
  void on_reply(Partner& partner, const Header& header, std::span<const std::byte> payload);
  void set_overtakable(Partner& partner, Operation& operation, bool can_be_overtaken);
  void end(Partner& partner, Operation& operation, Verdict verdict);
  void report(Operation& operation);

  // owner.cpp
  bool register_memory(Entry& entry);
  void drop(Entry& entry);
  void raise(Entry& entry, const Claim& claim);
  void on_claim(Partner& partner, const Header& header, const Claim& claim);
  void end_put(Partner& partner);
  void lend_key(Partner& partner, Ticket ticket, Entry& entry);
  void end_loan(Partner& partner, Ticket ticket);
  void answer(Partner& partner, Entry& entry, Parcel parcel);

  Transport& transport_;
  LinkSource& links_;
  int job_size_;
  Site site_;
  /// Only where other processes share this one's memory.
  std::unique_ptr<Guards> guards_;
  Exposures exposures_;
  std::unordered_map<int, Partner> partners_;
  std::vector<Partner*> busy_;
  Queue<Parcel> gone_;
  /// By ticket.
  std::deque<Operation> operations_;
  std::vector<Ticket> spare_tickets_;
  Queue<Operation*> ended_;
  std::array<std::uint64_t, static_cast<std::size_t>(Route::packets) + 1> transfers_{};
};

}  // namespace weft::impl::remote

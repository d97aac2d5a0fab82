// One context's remote memory: what it has exposed, and its operations on what others have. It is
// not thread-safe. Its private functions are listed by the file that they are in.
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

class LetterBox {
 public:
  /// Called from a poll, in the order in which that process sent its letters.
  virtual void on_letter(Process from, std::span<const std::byte> letter) = 0;

 protected:
  ~LetterBox() = default;
};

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
  /// One of the two is this context's own.
  Started copy_between(const Descriptor& to, const Descriptor& from, const Notice& notice);
  /// The update must suit the descriptor's length.
  Started update(const Descriptor& at, const Update& update, const Notice& notice);
  /// Raises a counter to `value`, unless it is there already, and wakes its owner. That happens
  /// after every earlier operation of this context with that process has taken effect or failed.
  Started signal(const Descriptor& to, std::size_t counter, std::uint64_t value,
                 const Notice& notice);

  /// Hands a copy of these bytes, from 1 to `longest_letter`, to that process's letter box. One
  /// that has none refuses it.
  Started send_letter(Process to, std::span<const std::byte> letter, const Notice& notice);
  void set_letter_box(LetterBox& box) { letter_box_ = &box; }
  /// Throws if the descriptor itself shows that it cannot serve.
  void check(Permission use, const Descriptor& descriptor, const Claim& claim) const;

  /// Contiguous views may overlap.
  static void copy_in_process(Permission use, const View& there, const View& here);
  /// Whether nothing waits to be posted.
  [[nodiscard]] bool is_flushed() const { return busy_.empty(); }
  /// Whether a witness is due to be told by the next poll.
  [[nodiscard]] bool has_news() const { return !witnessed_.empty(); }

  // As in `PacketSink`, for packets of the kind `remote_packet`.
  bool admits(Process from, const Header& header, std::span<const std::byte> payload);
  void deliver(Process from, const Header& header, std::span<const std::byte> payload);
  /// Follows each poll of the transport. Says whether anything happened.
  bool poll();
  /// Fails all operations with that process, now and later, and takes back all that it holds here.
  /// Its link must have been severed.
  void lose(Process process);

 private:
  friend class Exposed;

  /// The data that is arriving from a peer: of its put or letter, or of this context's get.
  struct Inflow {
    Header opening;
    View target;
    std::size_t left = 0;
    Claim claim;
    /// Only for a put that was granted.
    Entry* entry = nullptr;
    Verdict verdict{};
  };
  /// An origin's transfer as the owner sees it.
  struct Use {
    Ticket ticket = 0;
    Entry* entry = nullptr;
    Permission use{};
    Claim claim;
  };
  struct Letter {
    Process from{};
    std::vector<std::byte> bytes;
  };
  struct Copied {
    Route route{};
    bool must_tell = false;
  };
  struct PushObserver final : TransferObserver {
    PushObserver(Access& owner, Process origin) : access{owner}, process{origin} {}
    void on_transferred(std::uint32_t label, bool succeeded) override;

    Access& access;
    Process process;
  };
  struct Partner {
    Process process;
    Link& link;
    Link::Limits limits;
    bool is_in_node;
    PushObserver push_observer;
    Courier courier{link, limits};
    bool is_listed_as_busy = false;
    bool is_lost = false;
    /// The courier's backlog waits only for the next parcel, and not for room on the link.
    bool is_held = false;
    /// Operations that a signal could overtake, and all from such a signal on.
    std::size_t overtakable = 0;
    Queue<Operation*> waiting;
    Inflow inflow;
    std::vector<std::byte> letter;
    std::vector<Use> loans;
    std::vector<Use> pushes;
  };

  // access.cpp
  Partner& partner_of(Process process);
  /// Returns the parcel's number.
  std::uint64_t send(Partner& partner, const Parcel& parcel, bool is_followed = false);
  void mark_busy(Partner& partner);
  bool flush(Partner& partner);
  void drop_parcels(Partner& partner);
  void on_data(Partner& partner, std::span<const std::byte> payload);
  void begin_letter(Partner& partner, const Header& header, std::size_t size);
  void end_letter(Partner& partner);

  // origin.cpp
  Started transfer(Permission use, const Descriptor& there, const Local& here,
                   const Notice& notice);
  Started end_at_once(Route route, Permission use, const Local& here);
  Entry& own_entry(Permission use, const Claim& claim);

  // in_node.cpp
  template <class Action>
  void under_guard(Partner& partner, Permission use, const Descriptor& there, const Action& action);
  std::optional<Copied> copy_in_node(Partner& partner, Permission use, const Descriptor& there,
                                     const View& here, bool spare_the_kernel);
  std::optional<std::uint64_t> update_in_node(Partner& partner, const Descriptor& at,
                                              const Update& update);
  void wake(Process process) const;

  // operations.cpp
  Started start(Partner& partner, const Operation& wanted, const Notice& notice);
  bool launch_waiting(Partner& partner);
  void launch(Partner& partner, Operation& operation);
  void use_network(Partner& partner, Operation& operation);
  void on_transferred(std::uint32_t label, bool succeeded) override;
  void after_network(Partner& partner, Operation& operation, bool succeeded);
  void do_without_key(Partner& partner, Operation& operation);
  void ask(Partner& partner, Operation& operation);
  [[nodiscard]] bool expects(const Partner& partner, const Header& header) const;
  void on_reply(Partner& partner, const Header& header, std::span<const std::byte> payload);
  void set_overtakable(Partner& partner, Operation& operation, bool can_be_overtaken);
  void end(Partner& partner, Operation& operation, Verdict verdict);
  void report(Operation& operation);

  // exposed.cpp
  bool register_memory(Entry& entry);
  void register_for_use(Entry& entry);
  static void end_use_of_key(Entry& entry);
  void drop(Entry& entry);

  // owner.cpp
  void raise(Entry& entry, const Claim& claim);
  void on_claim(Partner& partner, const Header& header, const Body& body);
  void end_put(Partner& partner);
  void answer_update(Partner& partner, Ticket ticket, Entry& entry, const Body& body);
  void send_contents(Partner& partner, const Use& read);
  void lend_key(Partner& partner, const Use& loan);
  static Use take_use(std::vector<Use>& uses, Ticket ticket);
  void end_loan(Partner& partner, Ticket ticket, bool was_used);
  void push(Partner& partner, const Use& read, const RemoteMemory& to);
  void end_push(Partner& partner, Ticket ticket, bool succeeded);
  void on_told(Permission use, const Claim& claim);
  void note_use(Entry& entry, Permission use, const Claim& claim);
  void report(const Use& use);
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
  Queue<Use> witnessed_;
  Queue<Letter> letters_;
  LetterBox* letter_box_ = nullptr;
  std::array<std::uint64_t, static_cast<std::size_t>(Route::packets) + 1> transfers_{};
};

}  // namespace weft::impl::remote

// Memory that the ranks of a communicator open to each other, with MPI's epochs and operations.
#pragma once

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/condition.hpp"
#include "comm/communicator.hpp"
#include "rma/fork_snapshot.hpp"
#include "window/regions.hpp"
#include "window/segment.hpp"
#include "window/target_queue.hpp"

namespace weft::impl::window {

class AmFallback;

enum class Flavor : std::uint8_t { given, allocated, dynamic, shared };

/// One rank's part in a new window.
struct WindowArguments {
  Flavor flavor{};
  /// Only where the memory is given.
  std::byte* base = nullptr;
  std::size_t size = 0;
  std::size_t unit = 1;
  /// For memory that is allocated: a power of two.
  std::size_t alignment = 1;
  /// In a shared window, a rank's memory need not start where that of the rank before it ends.
  bool allows_gaps = true;
};

/// A rank's memory as this process sees it.
struct Part {
  std::byte* base = nullptr;
  std::size_t size = 0;
  std::size_t unit = 1;
};

/// `count` items in a target's window.
struct Place {
  Rank rank;
  std::int64_t displacement;
  std::size_t count;
  const Datatype& type;
};

/// Whether the caller wants a request that ends when an operation's local part has.
enum class Tracking : bool { none, request };
/// Whether the caller promises that the other side is ready, or that no lock is in the way.
enum class Checking : bool { wanted, needless };

class Window {
 public:
  /// Collective. If it fails, it does so on all ranks.
  Window(Communicator& parent, const WindowArguments& arguments);
  /// `close` must have come first.
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  /// Fails if an epoch is open.
  void require_no_epoch() const;
  /// Collective. Returns when no rank will touch this rank's memory again.
  void close();

  [[nodiscard]] Communicator& communicator() const { return *communicator_; }
  [[nodiscard]] Flavor flavor() const { return flavor_; }
  [[nodiscard]] Part own_part() const { return own().part; }
  /// The part has no size unless this process can load and store there. `no_rank` stands for the
  /// first rank that has any memory.
  [[nodiscard]] Part shared_part(Rank rank) const;

  void attach(std::byte* base, std::size_t size);
  /// Waits for transfers that are in flight.
  void detach(const std::byte* base);

  // Operations take `no_rank` as a target. The request is null if the local part is over.
  Request* put(const View& from, const Place& to, Tracking tracking);
  Request* get(const View& to, const Place& from, Tracking tracking);
  /// `type` is that of the operand. `result`, unless null, gets what was there before.
  Request* accumulate(const View& operand, const Datatype& type, const View* result,
                      const Place& place, const Operator& op, Tracking tracking);
  /// On one integer.
  void compare_and_swap(const void* desired, const void* expected, void* result,
                        const Place& place);

  void fence(bool opens_epoch);
  void post(const Group& origins, Checking checking);
  void start(const Group& targets, Checking checking);
  void complete();
  void wait();
  bool test();

  void lock(Rank rank, LockKind kind, Checking checking);
  void unlock(Rank rank);
  void lock_all(Checking checking);
  void unlock_all();
  void flush(Rank rank, FlushScope scope);
  void flush_all(FlushScope scope);
  /// Orders this thread's loads and stores.
  void sync();

 private:
  /// The access epoch.
  enum class Epoch : std::uint8_t {
    none,
    after_fence,  ///< it becomes `fence` with an operation, and any other epoch may replace it
    started,
    locks,
    all_locked,  ///< a target on another node is locked when it is first used
    // In these, every target is open.
    all_unchecked,
    fence,
  };

  struct Target {
    /// `base` counts only if it is mapped.
    Part part;
    bool is_mapped = false;
    /// The epoch includes this target, and any lock that it needs is held.
    std::atomic<bool> is_open = false;
    /// A passive epoch has claimed this target, and has taken or asked for `lock` if that is set.
    bool is_claimed = false;
    std::optional<LockKind> lock;
    int local_rank = 0;
    /// Null if the target is on another node.
    Control* control = nullptr;
    /// Null until it is needed.
    std::atomic<TargetQueue*> queue = nullptr;
    /// How many of its posts this rank has used.
    std::uint64_t posts_used = 0;
    rma::Descriptor descriptor;
  };

  using Ranks = boost::container::small_vector<Rank, 32>;
  class Builder;

  [[nodiscard]] Context& context() const { return communicator_->context(); }
  [[nodiscard]] const Target& own() const { return targets_[communicator_->rank()]; }
  [[nodiscard]] Epoch epoch() const { return epoch_.load(std::memory_order_relaxed); }
  void check_rank(Rank rank) const {
    if (static_cast<std::size_t>(rank) >= targets_.size()) refuse_rank(rank);
  }
  [[noreturn, gnu::cold]] void refuse_rank(Rank rank) const;

  /// `what` follows "waits for", after the name of `peer` unless that is `no_rank`. The wait fails
  /// if `peer` is lost, or, with `no_rank`, if any rank is.
  void await(Condition done, const char* what, Rank peer = no_rank) const;

  // operations.cpp
  Target& open_target(Rank rank);
  void open_late(Rank rank);
  View find_memory(const Target& target, const Place& place) const;
  [[noreturn, gnu::cold]] void refuse_place(const Place& place) const;
  Request* perform(const Operation& operation, Rank rank, const View& there, Tracking tracking);
  void check_own_regions(const View& there) const;
  void keep_moving();

  // fallback_operations.cpp
  Request* fall_back(const Operation& operation, Rank rank, const View& there, Tracking tracking);
  std::optional<rma::Descriptor> route_for(const Operation& operation, Rank rank,
                                           const View& there);
  void send_commands(TargetQueue& queue, const Operation& operation, const View& there,
                     Request* request);
  void send_pieces(TargetQueue& queue, const Operation& operation, const View& there,
                   Request* request);
  TargetQueue& queue_to(Rank rank);
  void await_room(TargetQueue& queue);
  void await_answers(TargetQueue& queue);
  /// These wait for what has been started, and give the first refusal among it.
  [[nodiscard]] std::exception_ptr settle(TargetQueue& queue, FlushScope scope);
  [[nodiscard]] std::exception_ptr settle_all(FlushScope scope);
  void order_with_server();
  void notify_when_transferred(TargetQueue& queue, Verb notice);

  // active_target.cpp
  void require_no_access_epoch() const;
  void require_no_exposure_epoch() const;
  [[nodiscard]] Ranks ranks_of(const Group& group) const;
  void await_post(Rank rank);
  [[nodiscard]] bool is_exposure_over() const;
  void barrier();

  // passive_target.cpp
  void require_passive_epoch() const;
  void claim(Rank rank, std::optional<LockKind> kind);
  void await_lock(Rank rank);
  void lock_on_first_use(Rank rank);
  void release_afar(Rank rank);
  void release(Rank rank);

  // creation.cpp
  void require_dynamic() const;
  void drop_exposures();

  CommunicatorPtr communicator_;
  Flavor flavor_;
  std::unique_ptr<Segment> segment_;
  /// Of this rank's part, if Weft has allocated that and the window is not shared.
  std::optional<rma::CopiedAtFork> snapshot_;
  /// The ranks that share the segment, by local rank.
  std::vector<Rank> neighbours_;
  /// Of the given memory of this node's other ranks.
  std::vector<Mapping> mappings_;
  std::vector<Target> targets_;
  std::atomic<unsigned> calls_without_poll_ = 0;

  // These change with the context entered, but for the first two in active-target epochs.
  std::atomic<Epoch> epoch_ = Epoch::none;
  /// The targets of an epoch that was started, or that `lock_all` has claimed.
  Ranks accessed_;
  std::size_t locks_ = 0;
  Regions regions_;
  /// Null if every rank maps every other.
  std::unique_ptr<AmFallback> fallback_;

  /// The count of completions that ends the exposure epoch, if one is open, or ended the last.
  std::uint64_t completions_due_ = 0;
  bool is_exposed_ = false;
};

}  // namespace weft::impl::window

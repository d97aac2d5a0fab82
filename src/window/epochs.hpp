// A window's synchronisation: which targets its operations may reach, and when they have ended.
#pragma once

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <optional>

#include "window/target_queue.hpp"

namespace weft::impl::window {

class Window;

/// A rank's memory as this process sees it.
struct Part {
  std::byte* base = nullptr;
  std::size_t size = 0;
  std::size_t unit = 1;
};

/// What a window knows of one of its ranks.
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
  /// Where given memory starts in a process of this node, or 0.
  RemoteAddress address = 0;
};

/// Whether the caller promises that the other side is ready, or that no lock is in the way.
enum class Checking : bool { wanted, needless };

class Epochs {
 public:
  explicit Epochs(Window& window) : window_{window} {}

  /// Fails if an epoch is open.
  void require_none() const;
  /// Before each operation. Fails unless the access epoch includes the target.
  [[gnu::always_inline]] void require_access(Rank rank, const Target& target) {
    if (epoch() < Epoch::all_unchecked && !target.is_open.load(std::memory_order_acquire))
        [[unlikely]] {
      open_late(rank);
    }
  }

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

  using Ranks = boost::container::small_vector<Rank, 32>;

  [[nodiscard]] Epoch epoch() const { return epoch_.load(std::memory_order_relaxed); }
  void open_late(Rank rank);

  void require_no_access_epoch() const;
  void require_no_exposure_epoch() const;
  [[nodiscard]] Ranks ranks_of(const Group& group) const;
  void await_post(Rank rank);
  [[nodiscard]] bool is_exposure_over() const;

  void require_passive_epoch() const;
  void claim(Rank rank, std::optional<LockKind> kind);
  void await_lock(Rank rank);
  void lock_on_first_use(Rank rank);
  void release_afar(Rank rank);
  void release(Rank rank);

  Window& window_;
  // These change with the context entered, except `epoch_` and `accessed_` in active-target epochs.
  std::atomic<Epoch> epoch_ = Epoch::none;
  /// The targets of an epoch that was started, or that `lock_all` has claimed.
  Ranks accessed_;
  std::size_t locks_ = 0;

  /// The count of completions that ends the exposure epoch, if one is open, or ended the last.
  std::uint64_t completions_due_ = 0;
  bool is_exposed_ = false;
};

}  // namespace weft::impl::window

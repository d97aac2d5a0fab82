// The collectives that a process has called on one communicator, which must be the same on all its
// ranks. The thread that calls a collective writes the log; any other may copy it.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/integers.hpp"
#include "coll/open_tasks.hpp"
#include "data/reduction.hpp"
#include "plan/ir/call.hpp"
#include "trace/call_history.hpp"
#include "watchdog/rank_state.hpp"

namespace weft::impl::watchdog {

/// All that the ranks must agree on, and nothing in which they may differ.
struct Signature {
  /// Calls that are collective, but are none of `Collective`.
  enum class Other : std::uint8_t {
    none,
    own_plan,
    duplicate,
    split,
    create,
    merge,
    leave,
    file,
    unsized,
    sparse
  };
  static constexpr std::uint64_t no_size = ~std::uint64_t{0};
  static constexpr OperatorKind no_operator{0x7f};

  void set_reduction(const Reduction& reduction) {
    op = reduction.op()->kind();
    if (!reduction.runs_user_code()) element = reduction.type()->element();
  }

  Other other : 4 = Other::none;
  /// The index in the catalog, from 1, where the choice follows from sizes that may differ by rank.
  std::uint8_t algorithm : 4 = 0;
  Collective kind{};
  OperatorKind op : 7 = no_operator;
  bool is_persistent : 1 = false;
  /// What a predefined operator works on.
  Element element = Element::none;
  Rank root = no_rank;
  std::uint64_t bytes = no_size;
};

/// What collectives `first` to `last` with one digest add to the hash. Collective n weighs 2n - 1,
/// so the order counts, and a stretch of any length is one multiplication.
constexpr std::uint64_t hash_of(std::uint64_t digest, std::uint64_t first, std::uint64_t last) {
  return digest * (last * last - (first - 1) * (first - 1));
}

class CollectiveLog {
 public:
  /// Keeps the last `capacity` stretches, which must be a power of two.
  CollectiveLog(LogKey key, const CallSite& maker, std::size_t capacity)
      : key_{key}, maker_{maker}, entries_(capacity), latest_{entries_.data()} {}

  /// Returns the call's signature hash, which is never 0. It covers this call and all earlier ones.
  [[gnu::always_inline]] std::uint64_t enter(const Signature& signature, const CallSite& call) {
    const auto words = std::bit_cast<Words>(signature);
    const std::uint64_t number = count_.load(std::memory_order_relaxed) + 1;
    if (!latest_->holds(words, call)) begin_stretch(words, call, number);
    count_.store(number, std::memory_order_release);
    hash_ += digest_ * (2 * number - 1);
    return hash_ | std::uint64_t{1} << 32;
  }
  /// If the latest collective was this call, it gets that site.
  void relocate(const CallSite& call, const void* site);
  /// The process will call no more collectives here. Later calls change nothing.
  void close(const CallSite& call);

  [[nodiscard]] LogKey key() const { return key_; }
  [[nodiscard]] std::uint64_t count() const { return count_.load(std::memory_order_acquire); }
  [[nodiscard]] std::string name() const;
  void rename(std::string name);
  [[nodiscard]] CollectiveLogCopy copy() const;
  /// As `copy`, without the stretches.
  [[nodiscard]] CollectiveLogCopy summary() const;

  OpenTasks tasks;
  /// False where the library makes the collectives, whose arguments would mean nothing to a reader.
  std::atomic<bool> shows_arguments = true;

 private:
  using Words = std::array<std::uint64_t, 2>;

  struct Entry {
    [[nodiscard]] bool holds(const Words& wanted, const CallSite& call) const {
      constexpr auto relaxed = std::memory_order_relaxed;
      return words[0].load(relaxed) == wanted[0] && words[1].load(relaxed) == wanted[1] &&
             address.load(relaxed) == call.address;
    }

    /// All zeros match no signature: they would be a barrier with an operator.
    std::array<std::atomic<std::uint64_t>, 2> words;
    std::atomic<const void*> address;
    std::atomic<const char*> name;
    std::atomic<std::uint64_t> first;
    std::atomic<std::uint64_t> hash_before;
  };
  struct Read {
    Words words;
    CallSite call;
    Stretch stretch;
  };

  static std::uint64_t digest_of(const Words& words);
  void begin_stretch(const Words& words, const CallSite& call, std::uint64_t number);
  /// Also sets the count and the hash of `copy`.
  std::vector<Read> read(CollectiveLogCopy& copy) const;

  LogKey key_;
  CallSite maker_;
  /// Guards the name and the ending.
  mutable std::mutex mutex_;
  std::string name_;
  std::optional<CallSite> ending_;

  /// A ring.
  std::vector<Entry> entries_;
  std::atomic<std::uint64_t> entry_count_ = 0;
  std::atomic<std::uint64_t> count_ = 0;
  // Only for the writing thread.
  Entry* latest_;
  std::uint64_t digest_ = 0;
  std::uint64_t hash_ = 0;
};

/// The collective logs of all of a process's communicators. Any thread may call these.
class CollectiveLogs {
 public:
  /// Among the communicator's `size` ranks, exactly one must be the first.
  CollectiveLog& open(LogKey key, const CallSite& maker, int size, bool is_first);
  /// For a log whose communicator was freed. The log is kept for a while, for reports.
  void retire(CollectiveLog& log);

  /// Closes all but `spared`, and returns this process's share of a sum that is 0 over the job if
  /// all ranks have agreed on every collective of every communicator.
  std::uint64_t close_all(const CollectiveLog& spared, const CallSite& call);

  /// For a thread that waits in a call through other bindings, and has found its real site.
  void relocate(LogKey key, const CallSite& call, const void* site);

  [[nodiscard]] std::vector<CollectiveLogCopy> answer(const Question& question) const;
  /// The logs with a collective open behind a request, and none ended in the last `looks` calls.
  std::vector<LogKey> look_for_idle(int looks);

 private:
  struct Kept {
    std::unique_ptr<CollectiveLog> log;
    /// The weights add up to 0 over the communicator's ranks.
    std::uint64_t weight = 0;
    bool is_retired = false;
    std::uint64_t ended_at_last_look = 0;
    int idle_looks = 0;
  };

  static std::uint64_t share_of(const Kept& kept);

  mutable std::mutex mutex_;
  std::unordered_map<LogKey, Kept> kept_;
  /// Oldest first.
  std::deque<LogKey> retired_;
  /// The sum of the shares of logs that are no longer kept.
  std::uint64_t forgotten_shares_ = 0;
};

}  // namespace weft::impl::watchdog

// Memory that the ranks of a communicator open to each other, with MPI's epochs and operations.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/backoff.hpp"
#include "comm/communicator.hpp"
#include "progress/context.hpp"
#include "rma/fork_snapshot.hpp"
#include "window/controls.hpp"
#include "window/epochs.hpp"
#include "window/regions.hpp"
#include "window/segment.hpp"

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

/// `count` items in a target's window.
struct Place {
  Rank rank;
  std::int64_t displacement;
  std::size_t count;
  const Datatype& type;
};

/// Whether the caller wants a request that ends when an operation's local part has.
enum class Tracking : bool { none, request };
class Window {
 public:
  /// Collective. If it fails, it does so on all ranks.
  Window(Communicator& parent, const WindowArguments& arguments);
  /// `close` must have come first.
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  /// Collective. Returns when no rank will touch this rank's memory again. After a loss it ends
  /// this rank's part alone, and throws.
  void close();

  [[nodiscard]] Communicator& communicator() const { return *communicator_; }
  Epochs& epochs() { return epochs_; }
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

  // For the epochs and the fallback.
  [[nodiscard]] Context& context() const { return communicator_->context(); }
  /// Fails for a rank that the window does not have.
  Target& target(Rank rank) {
    check_rank(rank);
    return targets_[rank];
  }
  [[nodiscard]] const Target& own() const { return targets_[communicator_->rank()]; }
  [[nodiscard]] std::span<const Rank> neighbours() const { return neighbours_; }
  [[nodiscard]] const Controls& controls() const { return *controls_; }
  /// Null if every rank maps every other.
  [[nodiscard]] AmFallback* fallback() const { return fallback_.get(); }
  /// `what` follows "waits for", after the name of `peer` unless that is `no_rank`. The wait fails
  /// if `peer` is lost, or, with `no_rank`, if any rank is.
  void await(Condition done, const char* what, Rank peer = no_rank) const;
  void barrier();
  void keep_moving();

 private:
  class Builder;

  void check_rank(Rank rank) const {
    if (static_cast<std::size_t>(rank) >= targets_.size()) refuse_rank(rank);
  }
  [[noreturn, gnu::cold]] void refuse_rank(Rank rank) const;
  View find_memory(const Place& place);
  [[noreturn, gnu::cold]] void refuse_place(const Place& place) const;
  Request* perform(const Operation& operation, Rank rank, const View& there, Tracking tracking);
  void check_own_regions(const View& there) const;
  void require_dynamic() const;
  void drop_exposures();

  CommunicatorPtr communicator_;
  Flavor flavor_;
  std::unique_ptr<Controls> controls_;
  /// Null unless Weft has allocated the memory.
  std::unique_ptr<Segment> segment_;
  /// Of this rank's part, if Weft has allocated that and the window is not shared.
  std::optional<rma::CopiedAtFork> snapshot_;
  /// The ranks that share the controls, by local rank.
  std::vector<Rank> neighbours_;
  /// Of the given memory of this node's other ranks.
  std::vector<std::shared_ptr<std::byte>> mappings_;
  std::vector<Target> targets_;
  std::atomic<unsigned> calls_without_poll_ = 0;

  Epochs epochs_{*this};

  // These change with the context entered.
  Regions regions_;
  std::unique_ptr<AmFallback> fallback_;
};

}  // namespace weft::impl::window

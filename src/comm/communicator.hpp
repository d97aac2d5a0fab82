#pragma once

#include <weft/types.hpp>

#include <atomic>
#include <climits>
#include <cstdint>
#include <memory>
#include <vector>

#include "p2p/communicator_base.hpp"
#include "process/group.hpp"
#include "transport/envelope.hpp"

namespace weft::impl {

/// What a job's envelopes have room for, which is less where the provider matches.
struct EnvelopeLimits {
  int greatest_tag = INT_MAX;
  /// Ids are below this.
  std::uint32_t communicators = max_communicators;
};

/// The same on all ranks. Start-up sets it, before the first communicator is made.
inline constinit EnvelopeLimits envelope_limits;

/// Who this rank's neighbours are, which is all that collectives need of a grid or a graph.
/// `TeamInfo` gives the meaning of the members.
struct Topology {
  virtual ~Topology() = default;

  std::vector<Rank> sources;
  std::vector<Rank> destinations;
  bool is_grid = false;
};

class Context;
struct CollectiveState;

/// A group of ranks with a message space of its own. An intercommunicator has two groups, and
/// addresses the remote one. It lasts until its owners have dropped it and its requests are gone.
class Communicator : public CommunicatorBase, public std::enable_shared_from_this<Communicator> {
 public:
  Communicator(Context& context, Group group, Rank rank, Group remote_group);
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] int size() const { return group_.size(); }
  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] bool is_inter() const { return is_inter_; }
  /// The group that a destination, source or root indexes: the remote group, or else the only one.
  [[nodiscard]] const Group& peers() const { return peers_; }

  [[nodiscard]] CommunicatorId id() const { return id_; }
  void set_id(CommunicatorId id);
  [[nodiscard]] Context& context() const { return *context_.load(std::memory_order_acquire); }
  /// Only while it has no requests, and with the context that it leaves entered.
  void move_to(Context& context) { context_.store(&context, std::memory_order_release); }
  [[nodiscard]] CollectiveState& collective_state() const { return *collective_state_; }
  /// Exchanges all but its requests, topology and attachment with one that is not in use yet.
  void trade_places(Communicator& other);
  /// Just before its end.
  std::unique_ptr<CollectiveState> give_up_collective_state();

  /// Set once, before the first neighbourhood collective. A duplicate shares it.
  std::shared_ptr<const Topology> topology;
  /// What the MPI bindings keep for this communicator. Its destructor must not call the library.
  std::shared_ptr<void> attachment;

 private:
  std::atomic<Context*> context_;
  CommunicatorId id_{};
  Rank rank_;
  bool is_inter_;
  Group group_;
  Group peers_;
  std::unique_ptr<CollectiveState> collective_state_;
};

using CommunicatorPtr = std::shared_ptr<Communicator>;

}  // namespace weft::impl

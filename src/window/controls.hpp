// What a window's ranks on one node share besides its memory: each one's `Control`, and its counts
// of posts. Each rank's lie in its own pool, so a new window maps and faults in nothing new. Each
// of those ranks has a local rank.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "comm/memory_pool.hpp"
#include "transport/shm/doorbells.hpp"
#include "window/control.hpp"

namespace weft::impl::window {

class Controls {
 public:
  /// Makes this rank's own.
  Controls(Node& node, Group members);
  ~Controls();
  Controls(const Controls&) = delete;
  Controls& operator=(const Controls&) = delete;

  /// For the other ranks' `add`.
  [[nodiscard]] FileOffset own_offset() const { return own_offset_; }
  /// Maps the next local rank's `Control`, which lies at this offset in the node's file.
  void add(FileOffset offset);

  [[nodiscard]] Control& control(int local_rank) const {
    return *reinterpret_cast<Control*>(blocks_[local_rank].get());
  }
  /// How many exposure epochs a target has opened to an origin, ever.
  [[nodiscard]] std::atomic<std::uint64_t>& posts(int origin_local_rank,
                                                  int target_local_rank) const {
    return reinterpret_cast<Posts*>(&control(origin_local_rank) + 1)[target_local_rank];
  }

  // These wake ranks that wait on a `Control`, after a sequentially consistent store to it.
  void wake(int local_rank) const {
    node_.member(members_[Rank{local_rank}]).doorbell.ring_in_order();
  }
  void wake_waiters_of(const EpochLock& lock) const {
    if (lock.has_waiters()) doorbells_.ring(std::memory_order_seq_cst);
  }

 private:
  using Posts = std::atomic<std::uint64_t>;

  [[nodiscard]] std::size_t block_size() const {
    return sizeof(Control) + members_.size() * sizeof(Posts);
  }

  Node& node_;
  Group members_;
  Doorbells doorbells_;
  PoolBlock own_;
  FileOffset own_offset_;
  std::vector<std::shared_ptr<std::byte>> blocks_;
};

}  // namespace weft::impl::window

// The range of a node's file that a window's ranks on that node all map: their controls, their
// counts of posts, and the memory of an allocated window. Each of those ranks has a local rank.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "transport/shm/node.hpp"
#include "window/control.hpp"

namespace weft::impl::window {

class Segment {
 public:
  struct Shape {
    [[nodiscard]] std::size_t posts_in_a_row() const;
    [[nodiscard]] std::size_t memory_offset() const;
    [[nodiscard]] std::size_t size() const;

    /// By local rank.
    std::vector<Process> processes;
    std::size_t memory_size = 0;
    /// Of the memory, in every process.
    std::size_t alignment = 1;
  };

  /// Local rank 0 has reserved the range, and gives its pages back in the end.
  Segment(Node& node, Shape shape, FileOffset offset);
  ~Segment();
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  [[nodiscard]] Control& control(int local_rank) const {
    return reinterpret_cast<Control*>(mapping_.get())[local_rank];
  }
  /// How many exposure epochs a target has opened to an origin, ever.
  [[nodiscard]] std::atomic<std::uint64_t>& posts(int origin_local_rank,
                                                  int target_local_rank) const;
  [[nodiscard]] std::byte* memory() const { return mapping_.get() + shape_.memory_offset(); }

  // For news that a sequentially consistent store has announced.
  void wake(int local_rank) const { doorbells_[local_rank]->ring_in_order(); }
  void wake_waiters_of(const EpochLock& lock) const {
    if (!lock.has_waiters()) return;
    for (Doorbell* const doorbell : doorbells_) doorbell->ring_in_order();
  }

 private:
  Node& node_;
  Shape shape_;
  FileOffset offset_;
  Mapping mapping_;
  std::vector<Doorbell*> doorbells_;
};

}  // namespace weft::impl::window

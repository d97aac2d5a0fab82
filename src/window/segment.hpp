// The range of a node's file that holds the memory of an allocated window. All its ranks on that
// node map it.
#pragma once

#include "transport/shm/node.hpp"

namespace weft::impl::window {

class Segment {
 public:
  struct Shape {
    /// The spare byte keeps an empty part at the end inside the mapping.
    [[nodiscard]] std::size_t size() const { return round_up(memory_size + 1, region_alignment); }

    std::size_t memory_size = 0;
    /// Of the memory, in every process.
    std::size_t alignment = 1;
  };

  /// The rank that has reserved the range `is_owner`, and gives its pages back in the end.
  Segment(Node& node, const Shape& shape, FileOffset offset, bool is_owner);
  ~Segment();
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  [[nodiscard]] std::byte* memory() const { return mapping_.get(); }

 private:
  Node& node_;
  FileOffset offset_;
  bool is_owner_;
  Mapping mapping_;
};

}  // namespace weft::impl::window

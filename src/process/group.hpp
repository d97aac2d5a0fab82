#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "process/process.hpp"

namespace weft::impl {

/// An ordered set of processes, cheap to copy. Evenly spaced ones take constant space.
class Group {
 public:
  Group() = default;
  /// The members must be distinct.
  explicit Group(std::vector<Process> members);
  static Group range(Process first, int size, int stride = 1);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Process operator[](Rank rank) const {
    return table_ ? table_->members[rank] : Process{first_ + rank * stride_};
  }
  [[nodiscard]] std::optional<Rank> rank_of(Process process) const;
  [[nodiscard]] bool contains(Process process) const { return rank_of(process).has_value(); }

  /// These ranks, in this order. Fails for one that is out of range or repeated.
  [[nodiscard]] Group including(std::span<const Rank> ranks) const;
  /// The first `count` ranks, of at least so many.
  [[nodiscard]] Group first(int count) const;
  /// All but these ranks. Fails as `including` does.
  [[nodiscard]] Group excluding(std::span<const Rank> ranks) const;

  // Each keeps this group's order, and the union then that of `other`.
  [[nodiscard]] Group united_with(const Group& other) const;
  [[nodiscard]] Group intersected_with(const Group& other) const;
  [[nodiscard]] Group without(const Group& other) const;

  /// The same members in the same order.
  bool operator==(const Group& other) const;
  [[nodiscard]] bool has_same_members(const Group& other) const;

  [[nodiscard]] std::vector<Process> members() const;

 private:
  struct Table {
    std::vector<Process> members;
    std::vector<Rank> ranks_by_process;
  };

  int size_ = 0;
  int first_ = 0;
  int stride_ = 1;
  std::shared_ptr<const Table> table_;
};

}  // namespace weft::impl

#include "process/group.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace weft::impl {
namespace {

bool evenly_spaced(const std::vector<Process>& members) {
  for (std::size_t i = 2; i < members.size(); ++i) {
    if (members[i] - members[i - 1] != members[1] - members[0]) return false;
  }
  return true;
}

}  // namespace

Group::Group(std::vector<Process> members) : size_{static_cast<int>(members.size())} {
  if (evenly_spaced(members)) {
    if (size_ > 0) first_ = members[0];
    if (size_ > 1) stride_ = members[1] - members[0];
    return;
  }
  std::vector<Rank> sorted(members.size());
  for (int rank = 0; rank < size_; ++rank) sorted[rank] = Rank{rank};
  std::ranges::sort(sorted, {}, [&](Rank rank) -> int { return members[rank]; });
  table_ = std::make_shared<Table>(Table{std::move(members), std::move(sorted)});
}

Group Group::range(Process first, int size, int stride) {
  Group group;
  group.size_ = size;
  if (size > 0) group.first_ = first;
  if (size > 1) group.stride_ = stride;
  return group;
}

std::optional<Rank> Group::rank_of(Process process) const {
  if (table_) {
    const auto& sorted = table_->ranks_by_process;
    const auto found = std::ranges::lower_bound(sorted, int{process}, {},
                                                [&](Rank rank) -> int { return (*this)[rank]; });
    if (found == sorted.end() || (*this)[*found] != process) return std::nullopt;
    return *found;
  }
  const int distance = process - first_;
  const int rank = distance / stride_;
  if (distance % stride_ != 0 || rank < 0 || rank >= size_) return std::nullopt;
  return Rank{rank};
}

Group Group::including(std::span<const Rank> ranks) const {
  std::vector<Process> chosen;
  std::vector<bool> seen(size_);
  for (const Rank rank : ranks) {
    if (rank < 0 || rank >= size_) {
      fail(Errc::rank, "rank {} is not in a group of {}", rank, size_);
    }
    if (seen[rank]) fail(Errc::rank, "rank {} is listed twice", rank);
    seen[rank] = true;
    chosen.push_back((*this)[rank]);
  }
  return Group{std::move(chosen)};
}

Group Group::first(int count) const {
  if (!table_) return range(Process{first_}, count, stride_);
  return Group{{table_->members.begin(), table_->members.begin() + count}};
}

Group Group::excluding(std::span<const Rank> ranks) const { return without(including(ranks)); }

Group Group::united_with(const Group& other) const {
  std::vector<Process> all = members();
  std::ranges::copy(other.without(*this).members(), std::back_inserter(all));
  return Group{std::move(all)};
}

Group Group::intersected_with(const Group& other) const { return without(without(other)); }

Group Group::without(const Group& other) const {
  std::vector<Process> rest = members();
  std::erase_if(rest, [&](Process process) { return other.contains(process); });
  return Group{std::move(rest)};
}

bool Group::operator==(const Group& other) const {
  if (table_ && other.table_) return table_->members == other.table_->members;
  // A group has a table only when it cannot do without, so equal groups have the same form.
  return !table_ && !other.table_ && size_ == other.size_ && first_ == other.first_ &&
         stride_ == other.stride_;
}

bool Group::has_same_members(const Group& other) const {
  return size_ == other.size_ && without(other).size() == 0;
}

std::vector<Process> Group::members() const {
  std::vector<Process> all(size_);
  for (int rank = 0; rank < size_; ++rank) all[rank] = (*this)[Rank{rank}];
  return all;
}

}  // namespace weft::impl

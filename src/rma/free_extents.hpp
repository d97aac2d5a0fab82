// The free parts of a range. Neighbours merge, and a request takes the shortest that is long
// enough. Where memory runs out, an extent is lost, and is never given out twice.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>

namespace weft::impl::rma {

struct Extent {
  [[nodiscard]] std::size_t end() const { return start + size; }

  std::size_t start = 0;
  std::size_t size = 0;
};

class FreeExtents {
 public:
  [[nodiscard]] std::size_t total() const { return total_; }

  void add(Extent extent) {
    if (extent.size == 0) return;
    extent.size += take_at(extent.end(), size_at(extent.end()));
    if (auto before = by_start_.lower_bound(extent.start); before != by_start_.begin()) {
      const auto [start, size] = *--before;
      if (start + size == extent.start) extent = {start, take_at(start, size) + extent.size};
    }
    insert(extent);
  }

  /// Where the bytes that it has taken start.
  std::optional<std::size_t> take(std::size_t size) {
    const auto fitting = by_size_.lower_bound({size, 0});
    if (fitting == by_size_.end()) return std::nullopt;
    const std::size_t start = fitting->second;
    take_at(start, size);
    return start;
  }
  /// There must be one.
  Extent take_longest() {
    const auto [size, start] = *by_size_.rbegin();
    return {start, take_at(start, size)};
  }

  /// Of the extent that starts just there, or 0.
  [[nodiscard]] std::size_t size_at(std::size_t start) const {
    const auto found = by_start_.find(start);
    return found != by_start_.end() ? found->second : 0;
  }
  /// Takes the first `size` bytes of that extent, and returns `size`.
  std::size_t take_at(std::size_t start, std::size_t size) {
    if (size == 0) return 0;
    const std::size_t whole = by_start_.extract(start).mapped();
    by_size_.erase({whole, start});
    total_ -= whole;
    if (whole != size) insert({start + size, whole - size});
    return size;
  }

 private:
  void insert(Extent extent) {
    decltype(by_size_) one{{extent.size, extent.start}};  // both have it, or neither
    by_start_.emplace(extent.start, extent.size);
    by_size_.merge(one);
    total_ += extent.size;
  }

  std::map<std::size_t, std::size_t> by_start_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
  std::size_t total_ = 0;
};

}  // namespace weft::impl::rma

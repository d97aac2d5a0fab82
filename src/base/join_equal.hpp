#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace weft::impl {

/// Sorts by `key`, and has `join` add to each item the later ones with its key.
template <class Item>
void join_equal(std::vector<Item>& items, const auto& key, const auto& join) {
  std::ranges::sort(items, {}, key);
  std::vector<Item> joined;
  for (Item& item : items) {
    if (!joined.empty() && std::invoke(key, joined.back()) == std::invoke(key, item)) {
      join(joined.back(), item);
    } else {
      joined.push_back(std::move(item));
    }
  }
  items = std::move(joined);
}

}  // namespace weft::impl

#include "coll/schedule_cache.hpp"

#include <span>

namespace weft::impl {
namespace {

std::array<std::span<const Bytes>, 3> size_lists(const Call& call) {
  return {call.input_sizes, call.output_sizes, call.shares};
}

}  // namespace

const Schedule& ScheduleCache::add(const Call& call, Ref<const Schedule> schedule, For use) {
  if (!sets_) sets_ = std::make_unique<Sets>();
  const Key key = key_of(call, use, size_in_key(call));
  auto& set = (*sets_)[set_of(key)];
  std::ranges::rotate(set, set.end() - 1);

  Entry& entry = set.front();
  last_evicted_ = std::move(entry.schedule);
  entry.sizes.clear();
  for (const auto sizes : size_lists(call)) {
    entry.sizes.insert(entry.sizes.end(), sizes.begin(), sizes.end());
  }
  entry.key = key;
  entry.schedule = std::move(schedule);
  return *entry.schedule;
}

std::uint64_t ScheduleCache::hash_sizes(const Call& call) {
  std::uint64_t hash = 0;
  for (const auto sizes : size_lists(call)) {
    for (const Bytes size : sizes) hash = (hash + size + 1) * golden_ratio;
  }
  return hash;
}

bool ScheduleCache::has_sizes(const Entry& entry, const Call& call) {
  std::span<const Bytes> rest{entry.sizes};
  for (const auto sizes : size_lists(call)) {
    if (rest.size() < sizes.size() || !std::equal(sizes.begin(), sizes.end(), rest.begin())) {
      return false;
    }
    rest = rest.subspan(sizes.size());
  }
  return rest.empty();
}

}  // namespace weft::impl

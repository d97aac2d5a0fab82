#include "plan/ir/hazards.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace weft::impl {

Hazards::Hazards(std::size_t block_size, std::pmr::memory_resource* memory)
    : block_size_{block_size}, runs_{memory}, readers_{memory}, dependencies_{memory} {
  runs_.emplace(Position{}, History{});
}

void Hazards::read(StepIndex step, Slice slice) {
  if (slice.size == 0 || slice.space == Space::input || slice.space == Space::peer_input) return;
  const auto end = cut(slice, slice.size);
  for (auto run = cut(slice, 0); run != end; ++run) {
    History& history = run->second;
    order(history.writer, step);
    readers_.push_back({step, history.readers});
    history.readers = static_cast<std::uint32_t>(readers_.size() - 1);
  }
}

void Hazards::write(StepIndex step, Slice slice) {
  if (slice.size == 0) return;
  const auto end = cut(slice, slice.size);
  const auto first = cut(slice, 0);
  for (auto run = first; run != end; ++run) {
    const History& history = run->second;
    // Readers follow the writer already.
    if (history.readers == no_reader) order(history.writer, step);
    for (auto reader = history.readers; reader != no_reader; reader = readers_[reader].next) {
      order(readers_[reader].step, step);
    }
  }
  first->second = {.writer = step};
  runs_.erase(std::next(first), end);
}

void Hazards::order(StepIndex earlier, StepIndex later) {
  if (earlier != no_step && earlier != later) dependencies_.push_back({earlier, later});
}

std::pmr::vector<Dependency> Hazards::take_dependencies() {
  std::sort(dependencies_.begin(), dependencies_.end());
  dependencies_.erase(std::unique(dependencies_.begin(), dependencies_.end()), dependencies_.end());
  return std::move(dependencies_);
}

Hazards::Runs::iterator Hazards::cut(Slice slice, std::size_t at) {
  Position position{slice.space, slice.block, slice.offset + at};
  if (slice.space == Space::output && block_size_ != 0) {
    position.block += position.offset / block_size_;
    position.offset %= block_size_;
  }
  const auto next = runs_.upper_bound(position);
  return runs_.try_emplace(next, position, std::prev(next)->second);
}

}  // namespace weft::impl

#include "transport/shm/doorbells.hpp"

#include <algorithm>
#include <bit>

namespace weft::impl {

Doorbells::Doorbells(const Node& node, const Group& members) {
  for (int rank = 0; rank < members.size(); ++rank) {
    const auto [table, index] = node.place_of(members[Rank{rank}]);
    std::atomic<std::uint64_t>* const sleepers = &table->sleepers()[index / 64];
    auto word = std::ranges::find(words_, sleepers, &Word::sleepers);
    if (word == words_.end()) {
      word = words_.insert(word, {sleepers, 0, &table->member(index - index % 64)});
    }
    word->members |= std::uint64_t{1} << index % 64;
  }
}

// A member arms its bell before it sets its bit, so a bit that is cleared here hides no sleeper.
void Doorbells::wake(const Word& word) {
  std::uint64_t asleep = word.sleepers->fetch_and(~word.members) & word.members;
  for (; asleep != 0; asleep &= asleep - 1) {
    word.first[std::countr_zero(asleep)].doorbell.ring_in_order();
  }
}

}  // namespace weft::impl

#include "plan/simulator/sketch.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace weft::impl {

Sketch::Sketch(const Call& call, Placement placement, Policy policy, Party medium)
    : call_{call}, placement_{std::move(placement)}, policy_{std::move(policy)}, party_{medium} {
  party_.size = placement_.ranks();
  party_.placement = &placement_;
  party_.policy = &policy_;
  if (!has_equal_blocks(call.kind)) {
    sizes_.assign(std::max(party_.size, 2), std::exchange(call_.block_size, Bytes{}));
    call_.input_sizes = call_.output_sizes = sizes_;
    if (call.kind == Collective::reduce_scatter)
      call_.shares = call_.input_sizes.first(party_.size);
  }
  facts_ = facts_of(call_, party_);
}

template <class Choice>
Ref<const Schedule> Sketch::schedule(int rank, Choice& choice) const {
  Party party = party_;
  party.self = Rank{rank};
  const std::array neighbours{Rank{(rank + party.size - 1) % party.size},
                              Rank{(rank + 1) % party.size}};
  party.sources = party.destinations = neighbours;
  party.is_grid = true;
  return make_schedule(call_, party, choice);
}

Ref<const Schedule> Sketch::schedule_of(int rank, const Selection& selection) const {
  return schedule(rank, selection);
}

Ref<const Schedule> Sketch::schedule_of(int rank, Account& account) const {
  return schedule(rank, account);
}

}  // namespace weft::impl

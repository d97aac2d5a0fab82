// Which algorithm serves a call, and in what fragments.
#pragma once

#include <cstddef>
#include <string_view>

#include "plan/schedule.hpp"

namespace weft::impl {

/// What every rank knows of a call. Selection sees nothing else, so all ranks choose alike.
struct Facts {
  Collective kind{};
  int ranks = 1;
  /// Of each block where they are equal, of the whole vector in `reduce_scatter`, else 0.
  std::size_t bytes = 0;
  std::size_t element = 1;
  bool may_use_bank = false;
  bool prefers_single_copy = false;
};

Facts facts_of(const Call& call, const Party& party);

struct Cut {
  BankRing ring = BankRing::none;
  /// 0 leaves the call in one fragment.
  std::size_t fragment_size = 0;
};

struct Selection {
  /// A name in the catalog.
  std::string_view algorithm;
  Cut cut;
  int radix = 2;
  /// Of an algorithm's second phase; 0 for the same as the first.
  int second_radix = 0;
};

Selection select(const Facts& facts);

/// The schedule of a given selection, which must be able to serve the call.
Ref<const Schedule> make_schedule(const Call& call, const Party& party, const Selection& selection);

}  // namespace weft::impl

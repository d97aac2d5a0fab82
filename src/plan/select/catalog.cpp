#include "plan/select/catalog.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "base/error.hpp"
#include "plan/algorithms/algorithms.hpp"

namespace weft::impl {
namespace {

/// Each collective's algorithms, by family.
using Catalog = std::array<std::vector<Algorithm>, collective_records.size()>;

Family family_of(const Algorithm& algorithm) { return algorithm.traits.family; }

Catalog make_catalog() {
  Catalog catalog;
  for (const std::span<const Algorithm> list :
       {barrier_algorithms, bcast_algorithms, reduce_algorithms, allreduce_algorithms,
        scan_algorithms, reduce_scatter_algorithms, gather_scatter_algorithms, allgather_algorithms,
        alltoall_algorithms, neighbor_algorithms, bank_algorithms, bank_reduction_algorithms,
        hierarchy_algorithms, mapped_algorithms, intercommunicator_algorithms}) {
    for (Algorithm algorithm : list) {
      catalog[static_cast<std::size_t>(algorithm.kind)].push_back(algorithm);
      if (!algorithm.traits.serves_v_form) continue;
      algorithm.kind = record_of(algorithm.kind).v_form;
      catalog[static_cast<std::size_t>(algorithm.kind)].push_back(algorithm);
    }
  }
  for (auto& algorithms : catalog) std::ranges::stable_sort(algorithms, {}, family_of);
  return catalog;
}

std::span<const Algorithm> in_families(Collective kind, Family first, Family last) {
  // Never destroyed: a program may call Weft from its own exit handlers.
  static const Catalog& catalog = *new Catalog{make_catalog()};
  const std::vector<Algorithm>& all = catalog[static_cast<std::size_t>(kind)];
  return {std::ranges::lower_bound(all, first, {}, family_of),
          std::ranges::upper_bound(all, last, {}, family_of)};
}

}  // namespace

std::size_t Traits::blocks_in_slot(int ranks) const {
  if (slot_use == SlotUse::block_per_rank) return ranks;
  return slot_use == SlotUse::block_per_peer ? std::max(ranks - 1, 1) : 1;
}

std::vector<Collective> all_collectives() {
  std::vector<Collective> kinds;
  for (const CollectiveRecord& record : collective_records) {
    if (!has_equal_blocks(record.kind)) continue;
    kinds.push_back(record.kind);
    if (record.v_form != record.kind) kinds.push_back(record.v_form);
  }
  return kinds;
}

std::span<const Algorithm> algorithms_of(Collective kind) {
  return in_families(kind, Family::flat, Family::hierarchical);
}

std::span<const Algorithm> algorithms_of(Collective kind, Family family) {
  return in_families(kind, family, family);
}

const Algorithm& find_algorithm(Collective kind, std::string_view name) {
  std::string names;
  for (const Algorithm& algorithm : algorithms_of(kind)) {
    if (algorithm.name == name) return algorithm;
    names.append(names.empty() ? "" : ", ").append(algorithm.name);
  }
  fail(Errc::setting, "{} has no algorithm '{}'; it has {}", name_of(kind), name, names);
}

}  // namespace weft::impl

// What each collective is. The templates of the C++ API read this as they are compiled, and the
// library as it runs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft::impl {

/// Compiled programs pass these values to the library, so a new collective goes last.
///
/// In place, there is no `input` and the data starts in `output`, where MPI puts it, unless noted.
enum class Collective : std::uint8_t {
  barrier,
  fanin,   ///< the root leaves only when all have entered
  fanout,  ///< nobody leaves before the root has entered
  bcast,
  reduce,
  allreduce,
  scan,
  exscan,                ///< rank 0's output is left alone
  reduce_scatter_block,  ///< in place, `output` has every block, and the result is in block 0
  gather,
  scatter,  ///< in place, the root has only `input`
  allgather,
  alltoall,
  neighbor_allgather,
  neighbor_alltoall,
  gatherv,
  scatterv,
  allgatherv,
  alltoallv,
  neighbor_allgatherv,
  neighbor_alltoallv,
  /// The core takes the input as one vector, and the sizes of its blocks in `Call::shares`. In
  /// place, `output` is that vector, and the result is at its start.
  reduce_scatter,
};

struct CollectiveRecord {
  /// How many blocks a buffer holds.
  enum class Blocks : std::uint8_t { none, one, per_rank, per_source, per_destination };
  /// Only a root that gives has an input, and only one that takes has an output.
  enum class Root : std::uint8_t { none, gives, takes };
  /// Whose operands a rank's result combines.
  enum class Reduces : std::uint8_t { nothing, all_ranks, up_to_self, below_self };

  Collective kind;
  std::string_view name;
  Blocks input;
  Blocks output;
  Root root = Root::none;
  Reduces reduces = Reduces::nothing;
  /// The same collective with equal blocks, and with blocks that each have their own size, place
  /// and layout (MPI's v and w).
  Collective equal_form = kind;
  Collective v_form = kind;
  /// A network card can run it.
  bool has_chains = false;
  /// What the C++ API calls it, where that is not `name`.
  const char* method = nullptr;
};

constexpr auto list_collectives() {
  using enum Collective;
  using enum CollectiveRecord::Blocks;
  using enum CollectiveRecord::Reduces;
  constexpr auto gives = CollectiveRecord::Root::gives;
  constexpr auto takes = CollectiveRecord::Root::takes;
  constexpr auto no_root = CollectiveRecord::Root::none;
  const auto records = std::to_array<CollectiveRecord>({
      {barrier, "barrier", none, none, no_root, nothing, barrier, barrier, true},
      {fanin, "fanin", none, none, takes},
      {fanout, "fanout", none, none, gives},
      {bcast, "bcast", none, one, gives, nothing, bcast, bcast, true},
      {reduce, "reduce", one, one, takes, all_ranks},
      {allreduce, "allreduce", one, one, no_root, all_ranks, allreduce, allreduce, true},
      {scan, "scan", one, one, no_root, up_to_self},
      {exscan, "exscan", one, one, no_root, below_self},
      {reduce_scatter_block, "reduce_scatter_block", per_rank, one, no_root, all_ranks,
       reduce_scatter_block, reduce_scatter, false, "reduce_scatter"},
      {gather, "gather", one, per_rank, takes, nothing, gather, gatherv},
      {scatter, "scatter", per_rank, one, gives, nothing, scatter, scatterv},
      {allgather, "allgather", one, per_rank, no_root, nothing, allgather, allgatherv, true},
      {alltoall, "alltoall", per_rank, per_rank, no_root, nothing, alltoall, alltoallv, true},
      {neighbor_allgather, "neighbor_allgather", one, per_source, no_root, nothing,
       neighbor_allgather, neighbor_allgatherv},
      {neighbor_alltoall, "neighbor_alltoall", per_destination, per_source, no_root, nothing,
       neighbor_alltoall, neighbor_alltoallv},
      {gatherv, "gatherv", one, per_rank, takes, nothing, gather},
      {scatterv, "scatterv", per_rank, one, gives, nothing, scatter},
      {allgatherv, "allgatherv", one, per_rank, no_root, nothing, allgather},
      {alltoallv, "alltoallv", per_rank, per_rank, no_root, nothing, alltoall},
      {neighbor_allgatherv, "neighbor_allgatherv", one, per_source, no_root, nothing,
       neighbor_allgather},
      {neighbor_alltoallv, "neighbor_alltoallv", per_destination, per_source, no_root, nothing,
       neighbor_alltoall},
      {reduce_scatter, "reduce_scatter", per_rank, one, no_root, all_ranks, reduce_scatter_block,
       reduce_scatter, false, "reduce_scatterv"},
  });
  auto by_value = records;
  for (const CollectiveRecord& record : records) {
    by_value.at(static_cast<std::size_t>(record.kind)) = record;
  }
  return by_value;
}

/// Indexed by `Collective`.
inline constexpr auto collective_records = list_collectives();

constexpr const CollectiveRecord& record_of(Collective kind) {
  return collective_records[static_cast<std::size_t>(kind)];
}

constexpr bool has_equal_blocks(Collective kind) { return record_of(kind).equal_form == kind; }
constexpr bool is_reduction(Collective kind) {
  return record_of(kind).reduces != CollectiveRecord::Reduces::nothing;
}

}  // namespace weft::impl

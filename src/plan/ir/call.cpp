#include "plan/ir/call.hpp"

#include <array>

namespace weft::impl {

std::string_view name_of(Collective kind) {
  static constexpr auto names = std::to_array<std::string_view>({"barrier",
                                                                 "fanin",
                                                                 "fanout",
                                                                 "bcast",
                                                                 "reduce",
                                                                 "allreduce",
                                                                 "scan",
                                                                 "exscan",
                                                                 "reduce_scatter_block",
                                                                 "gather",
                                                                 "scatter",
                                                                 "allgather",
                                                                 "alltoall",
                                                                 "neighbor_allgather",
                                                                 "neighbor_alltoall",
                                                                 "gatherv",
                                                                 "scatterv",
                                                                 "allgatherv",
                                                                 "alltoallv",
                                                                 "neighbor_allgatherv",
                                                                 "neighbor_alltoallv",
                                                                 "reduce_scatter"});
  static_assert(names.size() == static_cast<std::size_t>(Collective::reduce_scatter) + 1);
  return names[static_cast<std::size_t>(kind)];
}

}  // namespace weft::impl

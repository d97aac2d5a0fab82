#include "plan/catalog.hpp"

#include <array>
#include <string>

#include "base/error.hpp"
#include "plan/algorithms/algorithms.hpp"
#include "plan/algorithms/bank.hpp"
#include "plan/arguments.hpp"

namespace weft::impl {
namespace {

using enum Collective;
using P = PlanBuilder&;
using A = const Arguments&;

void direct_or_swap(P p, A a) {
  if (a.in_place) {
    alltoall_swap(p, a.team, a.outputs());
  } else {
    alltoall_direct(p, a.team, a.inputs(), a.outputs());
  }
}

constexpr auto algorithms = std::to_array<Algorithm>({
    {barrier, "dissemination", [](P p, A a) { barrier_dissemination(p, a.team); }},
    {barrier, "bank_flat", [](P p, A a) { barrier_bank_flat(p, a.team); }},
    {barrier, "bank_tree", [](P p, A a) { barrier_bank_tree(p, a.team, a.radix); }},
    {bcast, "knomial", [](P p, A a) { bcast_knomial(p, a.team, a.out(), a.root, a.radix); }},
    {bcast, "scatter_ring",
     [](P p, A a) { bcast_scatter_ring(p, a.team, a.out(), a.root, a.radix); }},
    {bcast, "bank_flat", [](P p, A a) { bcast_bank_flat(p, a.team, a.out(), a.root); }},
    {reduce, "knomial",
     [](P p, A a) { reduce_knomial(p, a.team, a.in(), a.out(), a.root, a.radix); }},
    {reduce, "halving",
     [](P p, A a) { reduce_halving(p, a.team, a.in(), a.out(), a.root, a.radix); }},
    {reduce, "bank_tree",
     [](P p, A a) { reduce_bank_tree(p, a.team, a.in(), a.out(), a.root, a.radix); }},
    {reduce, "bank_shares",
     [](P p, A a) { reduce_bank_shares(p, a.team, a.in(), a.out(), a.root); }},
    {allreduce, "recursive",
     [](P p, A a) { allreduce_recursive(p, a.team, a.in(), a.out(), a.radix); }},
    {allreduce, "halving",
     [](P p, A a) { allreduce_halving(p, a.team, a.in(), a.out(), a.radix); }},
    {allreduce, "bank_flat", [](P p, A a) { allreduce_bank_flat(p, a.team, a.in(), a.out()); }},
    {allreduce, "bank_tree",
     [](P p, A a) { allreduce_bank_tree(p, a.team, a.in(), a.out(), a.radix); }},
    {allreduce, "bank_shares", [](P p, A a) { allreduce_bank_shares(p, a.team, a.in(), a.out()); }},
    {scan, "doubling", [](P p, A a) { scan_doubling(p, a.team, a.in(), a.out()); }},
    {scan, "chain", [](P p, A a) { scan_chain(p, a.team, a.in(), a.out()); }},
    {exscan, "doubling", [](P p, A a) { exscan_doubling(p, a.team, a.in(), a.out()); }},
    {exscan, "chain", [](P p, A a) { exscan_chain(p, a.team, a.in(), a.out()); }},
    {reduce_scatter_block, "direct",
     [](P p, A a) { reduce_scatter_direct(p, a.team, a.inputs(), a.out()); }},
    {reduce_scatter_block, "recursive",
     [](P p, A a) { reduce_scatter_recursive(p, a.team, a.inputs(), a.out(), a.radix); }},
    {reduce_scatter, "direct",
     [](P p, A a) { reduce_scatter_direct(p, a.team, a.inputs(), a.out()); }},
    {reduce_scatter, "recursive",
     [](P p, A a) { reduce_scatter_recursive(p, a.team, a.inputs(), a.out(), a.radix); }},
    {gather, "knomial",
     [](P p, A a) { gather_knomial(p, a.team, a.in(), a.outputs(), a.root, a.radix); }},
    {gather, "direct", [](P p, A a) { gather_direct(p, a.team, a.in(), a.outputs(), a.root); }},
    {gatherv, "direct", [](P p, A a) { gather_direct(p, a.team, a.in(), a.outputs(), a.root); }},
    {scatter, "knomial",
     [](P p, A a) { scatter_knomial(p, a.team, a.inputs(), a.out(), a.root, a.radix); }},
    {scatter, "direct", [](P p, A a) { scatter_direct(p, a.team, a.inputs(), a.out(), a.root); }},
    {scatterv, "direct", [](P p, A a) { scatter_direct(p, a.team, a.inputs(), a.out(), a.root); }},
    {allgather, "bruck", [](P p, A a) { allgather_bruck(p, a.team, a.in(), a.outputs()); }},
    {allgather, "ring", [](P p, A a) { allgather_ring(p, a.team, a.in(), a.outputs()); }},
    {allgather, "direct", [](P p, A a) { allgather_direct(p, a.team, a.in(), a.outputs()); }},
    {allgather, "bank_flat", [](P p, A a) { allgather_bank_flat(p, a.team, a.in(), a.outputs()); }},
    {allgather, "bank_tree",
     [](P p, A a) { allgather_bank_tree(p, a.team, a.in(), a.outputs(), a.radix); }},
    {allgatherv, "ring", [](P p, A a) { allgather_ring(p, a.team, a.in(), a.outputs()); }},
    {allgatherv, "direct", [](P p, A a) { allgather_direct(p, a.team, a.in(), a.outputs()); }},
    {alltoall, "bruck", [](P p, A a) { alltoall_bruck(p, a.team, a.inputs(), a.outputs()); }},
    {alltoall, "bank_flat",
     [](P p, A a) { alltoall_bank_flat(p, a.team, a.inputs(), a.outputs()); }},
    {alltoall, "direct", direct_or_swap},
    {alltoallv, "direct", direct_or_swap},
    {neighbor_allgather, "direct",
     [](P p, A a) { neighbor_allgather_direct(p, a.party, a.in(), a.outputs()); }},
    {neighbor_allgatherv, "direct",
     [](P p, A a) { neighbor_allgather_direct(p, a.party, a.in(), a.outputs()); }},
    {neighbor_alltoall, "direct",
     [](P p, A a) { neighbor_alltoall_direct(p, a.party, a.inputs(), a.outputs()); }},
    {neighbor_alltoallv, "direct",
     [](P p, A a) { neighbor_alltoall_direct(p, a.party, a.inputs(), a.outputs()); }},
});

}  // namespace

std::span<const Algorithm> all_algorithms() { return algorithms; }

const Algorithm& find_algorithm(Collective kind, std::string_view name) {
  for (const Algorithm& algorithm : algorithms) {
    if (algorithm.kind == kind && algorithm.name == name) return algorithm;
  }
  std::string names;
  for (const Algorithm& algorithm : algorithms) {
    if (algorithm.kind == kind) names.append(names.empty() ? "" : ", ").append(algorithm.name);
  }
  fail(Errc::setting, "{} has no algorithm '{}'; it has {}", name_of(kind), name, names);
}

}  // namespace weft::impl

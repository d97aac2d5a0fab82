#include <mpi.h>

#include <array>
#include <type_traits>
#include <vector>

#include "cases.hpp"

namespace {

// The v and w forms are given equal blocks, which a library cannot count on.
std::vector<int> counts;
std::vector<int> starts;
std::vector<int> byte_starts;
std::vector<MPI_Datatype> types;
/// A graph whose only edges join partners, or the intercommunicator of the even and the odd ranks.
MPI_Comm other;

void list_blocks(const Batch& batch) {
  counts.assign(batch.ranks, batch.count);
  types.assign(batch.ranks, MPI_DOUBLE);
  starts.clear();
  byte_starts.clear();
  for (int rank = 0; rank < batch.ranks; ++rank) {
    starts.push_back(rank * batch.count);
    byte_starts.push_back(starts.back() * static_cast<int>(sizeof(double)));
  }
}

void join_partners(const Batch& batch) {
  list_blocks(batch);
  const int partner = batch.partner();
  const int weight = 1;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &partner, &weight, 1, &partner, &weight,
                                 MPI_INFO_NULL, 0, &other);
}

void split_in_two(const Batch& batch) {
  MPI_Comm half;
  MPI_Comm_split(MPI_COMM_WORLD, batch.rank % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, batch.leads() ? 1 : 0, 0, &other);
  MPI_Comm_free(&half);
}

void free_other(const Batch&) { MPI_Comm_free(&other); }

/// Calls a blocking function, or starts a nonblocking one and waits.
template <auto& function, class... Arguments>
void finish(Arguments... arguments) {
  if constexpr (std::is_invocable_v<decltype(function), Arguments...>) {
    function(arguments...);
  } else {
    MPI_Request request;
    function(arguments..., &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

template <auto& function>
void barrier(const Batch&, int) {
  finish<function>(MPI_COMM_WORLD);
}

template <auto& function>
void bcast(const Batch& batch, int call) {
  const int root = batch.root_of(call);
  finish<function>(batch.rank == root ? batch.from(call) : batch.to(call), batch.count, MPI_DOUBLE,
                   root, MPI_COMM_WORLD);
}

/// Up to half the block is left out, and each call leaves out another part.
int changing_count(const Batch& batch, int call) {
  return batch.count - (batch.round * batch.calls + call) % (batch.count / 2 + 1);
}

void changing_allreduce(const Batch& batch, int call) {
  MPI_Allreduce(batch.from(call), batch.to(call), changing_count(batch, call), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
}

template <auto& function>
void reduce(const Batch& batch, int call) {
  finish<function>(batch.from(call), batch.to(call), batch.count, MPI_DOUBLE, MPI_SUM,
                   batch.root_of(call), MPI_COMM_WORLD);
}

/// An allreduce, a scan or a reduce-scatter of equal blocks.
template <auto& function>
void sum_up(const Batch& batch, int call) {
  finish<function>(batch.from(call), batch.to(call), batch.count, MPI_DOUBLE, MPI_SUM,
                   MPI_COMM_WORLD);
}

void allreduce_in_place(const Batch& batch, int call) {
  MPI_Allreduce(MPI_IN_PLACE, batch.from(call), batch.count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void inter_allreduce(const Batch& batch, int call) {
  MPI_Allreduce(batch.from(call), batch.to(call), batch.count, MPI_DOUBLE, MPI_SUM, other);
}

void reduce_scatter(const Batch& batch, int call) {
  MPI_Reduce_scatter(batch.from(call), batch.to(call), counts.data(), MPI_DOUBLE, MPI_SUM,
                     MPI_COMM_WORLD);
}

/// A gather or a scatter.
template <auto& function>
void with_root(const Batch& batch, int call) {
  finish<function>(batch.from(call), batch.count, MPI_DOUBLE, batch.to(call), batch.count,
                   MPI_DOUBLE, batch.root_of(call), MPI_COMM_WORLD);
}

void gatherv(const Batch& batch, int call) {
  MPI_Gatherv(batch.from(call), batch.count, MPI_DOUBLE, batch.to(call), counts.data(),
              starts.data(), MPI_DOUBLE, batch.root_of(call), MPI_COMM_WORLD);
}

void scatterv(const Batch& batch, int call) {
  MPI_Scatterv(batch.from(call), counts.data(), starts.data(), MPI_DOUBLE, batch.to(call),
               batch.count, MPI_DOUBLE, batch.root_of(call), MPI_COMM_WORLD);
}

/// An allgather or an all-to-all.
template <auto& function>
void among_all(const Batch& batch, int call) {
  finish<function>(batch.from(call), batch.count, MPI_DOUBLE, batch.to(call), batch.count,
                   MPI_DOUBLE, MPI_COMM_WORLD);
}

void alltoall_in_place(const Batch& batch, int call) {
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DOUBLE, batch.from(call), batch.count, MPI_DOUBLE,
               MPI_COMM_WORLD);
}

template <auto& function>
void alltoallv(const Batch& batch, int call) {
  finish<function>(batch.from(call), counts.data(), starts.data(), MPI_DOUBLE, batch.to(call),
                   counts.data(), starts.data(), MPI_DOUBLE, MPI_COMM_WORLD);
}

void alltoallw(const Batch& batch, int call) {
  MPI_Alltoallw(batch.from(call), counts.data(), byte_starts.data(), types.data(), batch.to(call),
                counts.data(), byte_starts.data(), types.data(), MPI_COMM_WORLD);
}

void neighbor_allgather(const Batch& batch, int call) {
  MPI_Neighbor_allgather(batch.from(call), batch.count, MPI_DOUBLE, batch.to(call), batch.count,
                         MPI_DOUBLE, other);
}

void ineighbor_alltoallv(const Batch& batch, int call) {
  finish<MPI_Ineighbor_alltoallv>(batch.from(call), counts.data(), starts.data(), MPI_DOUBLE,
                                  batch.to(call), counts.data(), starts.data(), MPI_DOUBLE, other);
}

void sum_and_free(const Batch& batch, int call) {
  inter_allreduce(batch, call);
  MPI_Comm_free(&other);
}

void idup(const Batch& batch, int call) {
  finish<MPI_Comm_idup>(MPI_COMM_WORLD, &other);
  sum_and_free(batch, call);
}

void cart_create(const Batch& batch, int call) {
  const int is_periodic = 1;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &batch.ranks, &is_periodic, 0, &other);
  sum_and_free(batch, call);
}

void create_group(const Batch& batch, int call) {
  MPI_Group all;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Comm_create_group(MPI_COMM_WORLD, all, 0, &other);
  MPI_Group_free(&all);
  sum_and_free(batch, call);
}

Expected roots(const Batch& batch, int call, long place) {
  const int root = batch.root_of(call);
  return batch.rank == root ? Expected{} : batch.value(root, batch.start_of(call) + place);
}

/// Of every `step`-th rank from `first` to before `end`.
double sum_of(const Batch& batch, long index, int first, int end, int step = 1) {
  double total = 0;
  for (int rank = first; rank < end; rank += step) total += batch.value(rank, index);
  return total;
}

Expected sum(const Batch& batch, int call, long place) {
  return sum_of(batch, batch.start_of(call) + place, 0, batch.ranks);
}

Expected changing_sum(const Batch& batch, int call, long place) {
  return place < changing_count(batch, call) ? sum(batch, call, place) : Expected{};
}

Expected other_groups_sum(const Batch& batch, int call, long place) {
  return sum_of(batch, batch.start_of(call) + place, batch.leads() ? 1 : 0, batch.ranks, 2);
}

template <int own>
Expected prefix(const Batch& batch, int call, long place) {
  if (batch.rank + own == 0) return {};
  return sum_of(batch, batch.start_of(call) + place, 0, batch.rank + own);
}

/// For a result of one block, in a slice with one for each rank.
template <Expected (*of_all)(const Batch&, int, long)>
Expected own_share(const Batch& batch, int call, long place) {
  return place < batch.count ? of_all(batch, call, long{batch.rank} * batch.count + place)
                             : Expected{};
}

template <Expected (*everywhere)(const Batch&, int, long)>
Expected at_root(const Batch& batch, int call, long place) {
  return batch.rank == batch.root_of(call) ? everywhere(batch, call, place) : Expected{};
}

Expected block_of_each(const Batch& batch, int call, long place, long block) {
  return batch.value(static_cast<int>(place / batch.count),
                     batch.start_of(call) + block * batch.count + place % batch.count);
}

Expected first_blocks(const Batch& batch, int call, long place) {
  return block_of_each(batch, call, place, 0);
}

Expected own_blocks(const Batch& batch, int call, long place) {
  return block_of_each(batch, call, place, batch.rank);
}

long for_each_rank(const Batch& batch) { return long{batch.ranks} * batch.count; }

}  // namespace

std::span<const Case> collective_cases() {
  static constexpr auto all = std::to_array<Case>({
      {.name = "barrier", .run = each<barrier<MPI_Barrier>>, .expect = nothing, .has_size = false},
      {.name = "ibarrier",
       .run = each<barrier<MPI_Ibarrier>>,
       .expect = nothing,
       .has_size = false},
      {"bcast", each<bcast<MPI_Bcast>>, roots},
      {"ibcast", each<bcast<MPI_Ibcast>>, roots},
      {"reduce", each<reduce<MPI_Reduce>>, at_root<sum>},
      {"ireduce", each<reduce<MPI_Ireduce>>, at_root<sum>},
      {"allreduce", each<sum_up<MPI_Allreduce>>, sum},
      {.name = "allreduce_in_place",
       .run = each<allreduce_in_place>,
       .expect = sum,
       .is_in_place = true},
      {"changing_allreduce", each<changing_allreduce>, changing_sum},
      {"inter_allreduce", each<inter_allreduce>, other_groups_sum, one_block, split_in_two,
       free_other},
      {"scan", each<sum_up<MPI_Scan>>, prefix<1>},
      {"exscan", each<sum_up<MPI_Exscan>>, prefix<0>},
      {"reduce_scatter_block", each<sum_up<MPI_Reduce_scatter_block>>, own_share<sum>,
       for_each_rank},
      {"reduce_scatter", each<reduce_scatter>, own_share<sum>, for_each_rank, list_blocks},
      {"gather", each<with_root<MPI_Gather>>, at_root<first_blocks>, for_each_rank},
      {"gatherv", each<gatherv>, at_root<first_blocks>, for_each_rank, list_blocks},
      {"scatter", each<with_root<MPI_Scatter>>, own_share<roots>, for_each_rank},
      {"scatterv", each<scatterv>, own_share<roots>, for_each_rank, list_blocks},
      {"allgather", each<among_all<MPI_Allgather>>, first_blocks, for_each_rank},
      {"iallgather", each<among_all<MPI_Iallgather>>, first_blocks, for_each_rank},
      {"alltoall", each<among_all<MPI_Alltoall>>, own_blocks, for_each_rank},
      {"ialltoall", each<among_all<MPI_Ialltoall>>, own_blocks, for_each_rank},
      {.name = "alltoall_in_place",
       .run = each<alltoall_in_place>,
       .expect = own_blocks,
       .slice_of = for_each_rank,
       .is_in_place = true},
      {"alltoallv", each<alltoallv<MPI_Alltoallv>>, own_blocks, for_each_rank, list_blocks},
      {"ialltoallv", each<alltoallv<MPI_Ialltoallv>>, own_blocks, for_each_rank, list_blocks},
      {"alltoallw", each<alltoallw>, own_blocks, for_each_rank, list_blocks},
      {"neighbor_allgather", each<neighbor_allgather>, partners, one_block, join_partners,
       free_other},
      {"ineighbor_alltoallv", each<ineighbor_alltoallv>, partners, one_block, join_partners,
       free_other},
      {"idup", each<idup>, sum},
      {"cart_create", each<cart_create>, sum},
      {"create_group", each<create_group>, sum},
  });
  return all;
}

#include "cases.hpp"

#include <mpi.h>

#include <array>
#include <vector>

namespace {

constexpr int tag = 0;

int partner(const Batch& batch) { return batch.rank ^ 1; }
bool leads(const Batch& batch) { return batch.rank % 2 == 0; }

void bounce(const Batch& batch, int count, MPI_Datatype type) {
  for (int call = 0; call < batch.calls; ++call) {
    const auto send = [&] {
      MPI_Send(batch.from(call), count, type, partner(batch), tag, MPI_COMM_WORLD);
    };
    if (leads(batch)) send();
    MPI_Recv(batch.to(call), count, type, partner(batch), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!leads(batch)) send();
  }
}

void pingpong(const Batch& batch) { bounce(batch, batch.count, MPI_DOUBLE); }

// Every other double, as a column of a narrow matrix is. The type is kept while the size stays.
void strided(const Batch& batch) {
  static MPI_Datatype column = MPI_DATATYPE_NULL;
  static int length = 0;
  if (length != batch.count) {
    if (length != 0) MPI_Type_free(&column);
    length = batch.count;
    MPI_Type_vector(length, 1, 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
  }
  bounce(batch, 1, column);
}

void exchange(const Batch& batch) {
  for (int call = 0; call < batch.calls; ++call) {
    MPI_Sendrecv(batch.from(call), batch.count, MPI_DOUBLE, partner(batch), tag, batch.to(call),
                 batch.count, MPI_DOUBLE, partner(batch), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

void stream(const Batch& batch) {
  static std::vector<MPI_Request> requests;
  requests.resize(batch.calls);
  for (int call = 0; call < batch.calls; ++call) {
    if (leads(batch)) {
      MPI_Isend(batch.from(call), batch.count, MPI_DOUBLE, partner(batch), tag, MPI_COMM_WORLD,
                &requests[call]);
    } else {
      MPI_Irecv(batch.to(call), batch.count, MPI_DOUBLE, partner(batch), tag, MPI_COMM_WORLD,
                &requests[call]);
    }
  }
  MPI_Waitall(batch.calls, requests.data(), MPI_STATUSES_IGNORE);
}

template <void (*Collective)(const Batch&, int call)>
void each(const Batch& batch) {
  for (int call = 0; call < batch.calls; ++call) Collective(batch, call);
}

void barrier(const Batch&, int) { MPI_Barrier(MPI_COMM_WORLD); }

void bcast(const Batch& batch, int call) {
  const int root = batch.root_of(call);
  MPI_Bcast(batch.rank == root ? batch.from(call) : batch.to(call), batch.count, MPI_DOUBLE, root,
            MPI_COMM_WORLD);
}

void reduce(const Batch& batch, int call) {
  MPI_Reduce(batch.from(call), batch.to(call), batch.count, MPI_DOUBLE, MPI_SUM,
             batch.root_of(call), MPI_COMM_WORLD);
}

void allreduce(const Batch& batch, int call) {
  MPI_Allreduce(batch.from(call), batch.to(call), batch.count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void allreduce_in_place(const Batch& batch, int call) {
  MPI_Allreduce(MPI_IN_PLACE, batch.from(call), batch.count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void allgather(const Batch& batch, int call) {
  MPI_Allgather(batch.from(call), batch.count, MPI_DOUBLE, batch.to(call), batch.count, MPI_DOUBLE,
                MPI_COMM_WORLD);
}

void alltoall(const Batch& batch, int call) {
  MPI_Alltoall(batch.from(call), batch.count, MPI_DOUBLE, batch.to(call), batch.count, MPI_DOUBLE,
               MPI_COMM_WORLD);
}

Expected nothing(const Batch&, int, long) { return {}; }

Expected partners(const Batch& batch, int call, long place) {
  return batch.value(partner(batch), batch.start_of(call) + place);
}

Expected partners_column(const Batch& batch, int call, long place) {
  return place % 2 == 0 ? partners(batch, call, place) : Expected{};
}

Expected leaders(const Batch& batch, int call, long place) {
  return leads(batch) ? Expected{} : partners(batch, call, place);
}

Expected roots(const Batch& batch, int call, long place) {
  const int root = batch.root_of(call);
  return batch.rank == root ? Expected{} : batch.value(root, batch.start_of(call) + place);
}

Expected sum(const Batch& batch, int call, long place) {
  double total = 0;
  for (int rank = 0; rank < batch.ranks; ++rank) {
    total += batch.value(rank, batch.start_of(call) + place);
  }
  return total;
}

Expected sum_at_root(const Batch& batch, int call, long place) {
  return batch.rank == batch.root_of(call) ? sum(batch, call, place) : Expected{};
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

long with_gaps(const Batch& batch) { return 2L * batch.count; }
long for_each_rank(const Batch& batch) { return long{batch.ranks} * batch.count; }

}  // namespace

std::span<const Case> cases() {
  static constexpr std::array<Case, 11> all{{
      {.name = "pingpong", .run = pingpong, .expect = partners, .legs = 2},
      {.name = "strided",
       .run = strided,
       .expect = partners_column,
       .slice_of = with_gaps,
       .legs = 2},
      {.name = "exchange", .run = exchange, .expect = partners},
      {.name = "stream", .run = stream, .expect = leaders},
      {.name = "barrier", .run = each<barrier>, .expect = nothing, .has_size = false},
      {.name = "bcast", .run = each<bcast>, .expect = roots},
      {.name = "reduce", .run = each<reduce>, .expect = sum_at_root},
      {.name = "allreduce", .run = each<allreduce>, .expect = sum},
      {.name = "allreduce_in_place",
       .run = each<allreduce_in_place>,
       .expect = sum,
       .is_in_place = true},
      {.name = "allgather",
       .run = each<allgather>,
       .expect = first_blocks,
       .slice_of = for_each_rank},
      {.name = "alltoall", .run = each<alltoall>, .expect = own_blocks, .slice_of = for_each_rank},
  }};
  return all;
}

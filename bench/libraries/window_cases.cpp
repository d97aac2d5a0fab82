// One-sided calls between partners, on windows over the program's own buffers.
#include <mpi.h>

#include <algorithm>
#include <array>

#include "cases.hpp"

namespace {

MPI_Win window;
MPI_Group partner_alone;
MPI_Datatype alternate;
/// In a dynamic window, where the partner's buffer starts.
MPI_Aint partners_start;

void create(std::span<double> memory) {
  MPI_Win_create(memory.data(), static_cast<MPI_Aint>(memory.size_bytes()), sizeof(double),
                 MPI_INFO_NULL, MPI_COMM_WORLD, &window);
}

void open_for_epochs(const Batch& batch) {
  create(batch.received);
  MPI_Group all;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  const int partner = batch.partner();
  MPI_Group_incl(all, 1, &partner, &partner_alone);
  MPI_Group_free(&all);
  MPI_Type_vector(batch.count, 1, 2, MPI_DOUBLE, &alternate);
  MPI_Type_commit(&alternate);
}

void close_for_epochs(const Batch&) {
  MPI_Type_free(&alternate);
  MPI_Group_free(&partner_alone);
  MPI_Win_free(&window);
}

template <std::span<double> Batch::* buffer>
void lock_all(const Batch& batch) {
  std::ranges::fill(batch.received, 0);
  create(batch.*buffer);
  MPI_Win_lock_all(0, window);
}

void attach(const Batch& batch) {
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_attach(window, batch.to(0), static_cast<MPI_Aint>(batch.received.size_bytes()));
  MPI_Get_address(batch.to(0), &partners_start);
  MPI_Sendrecv_replace(&partners_start, 1, MPI_AINT, batch.partner(), 0, batch.partner(), 0,
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Win_lock_all(0, window);
}

void unlock_all(const Batch&) {
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

void put_at(const Batch& batch, int call, MPI_Aint place) {
  MPI_Put(batch.from(call), batch.count, MPI_DOUBLE, batch.partner(), place, batch.count,
          MPI_DOUBLE, window);
}
void put(const Batch& batch, int call) { put_at(batch, call, batch.start_of(call)); }
void flush(const Batch& batch) { MPI_Win_flush(batch.partner(), window); }

void put_in_turn(const Batch& batch, int call) {
  MPI_Win_post(partner_alone, 0, window);
  MPI_Win_start(partner_alone, 0, window);
  put(batch, call);
  MPI_Win_complete(window);
  MPI_Win_wait(window);
}

void put_under_lock(const Batch& batch, int call) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, batch.partner(), 0, window);
  put(batch, call);
  MPI_Win_unlock(batch.partner(), window);
}

void put_strided(const Batch& batch, int call) {
  MPI_Win_fence(0, window);
  MPI_Put(batch.from(call), 1, alternate, batch.partner(), batch.start_of(call), 1, alternate,
          window);
  MPI_Win_fence(0, window);
}

void put_many(const Batch& batch) {
  each<put>(batch);
  flush(batch);
}

void put_dynamic(const Batch& batch, int call) {
  put_at(batch, call, partners_start + batch.start_of(call) * static_cast<long>(sizeof(double)));
  flush(batch);
}

void rget(const Batch& batch, int call) {
  MPI_Request request;
  MPI_Rget(batch.to(call), batch.count, MPI_DOUBLE, batch.partner(), batch.start_of(call),
           batch.count, MPI_DOUBLE, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Values grow from round to round, so the maximum is the partner's latest.
void accumulate(const Batch& batch, int call) {
  MPI_Accumulate(batch.from(call), batch.count, MPI_DOUBLE, batch.partner(), batch.start_of(call),
                 batch.count, MPI_DOUBLE, MPI_MAX, window);
  flush(batch);
}

void get_accumulate(const Batch& batch, int call) {
  MPI_Get_accumulate(nullptr, 0, MPI_DOUBLE, batch.to(call), batch.count, MPI_DOUBLE,
                     batch.partner(), batch.start_of(call), batch.count, MPI_DOUBLE, MPI_NO_OP,
                     window);
  flush(batch);
}

// No value has these bits, so this only fetches.
void compare_and_swap(const Batch& batch, int call) {
  const long never = -1;
  MPI_Compare_and_swap(&never, &never, batch.to(call), MPI_LONG, batch.partner(),
                       batch.start_of(call), window);
  flush(batch);
}

void allocate(const Batch& batch, int call) {
  double* memory = nullptr;
  MPI_Win_allocate(batch.count * static_cast<MPI_Aint>(sizeof(double)), sizeof(double),
                   MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory), &window);
  MPI_Win_fence(0, window);
  put_at(batch, call, 0);
  MPI_Win_fence(0, window);
  std::copy_n(memory, batch.count, batch.to(call));
  MPI_Win_free(&window);
}

Expected partners_first(const Batch& batch, int call, long place) {
  return place == 0 ? partners(batch, call, place) : Expected{};
}

}  // namespace

std::span<const Case> window_cases() {
  constexpr auto to_write = lock_all<&Batch::received>;
  constexpr auto to_read = lock_all<&Batch::sent>;
  static constexpr auto all = std::to_array<Case>({
      {"pscw_put", each<put_in_turn>, partners, one_block, open_for_epochs, close_for_epochs},
      {"lock_put", each<put_under_lock>, partners, one_block, open_for_epochs, close_for_epochs},
      {"strided_put", each<put_strided>, partners_column, with_gaps, open_for_epochs,
       close_for_epochs},
      {"put_stream", put_many, partners, one_block, to_write, unlock_all},
      {"dynamic_put", each<put_dynamic>, partners, one_block, attach, unlock_all},
      {"rget", each<rget>, partners, one_block, to_read, unlock_all},
      {"accumulate", each<accumulate>, partners, one_block, to_write, unlock_all},
      {"get_accumulate", each<get_accumulate>, partners, one_block, to_read, unlock_all},
      {.name = "compare_and_swap",
       .run = each<compare_and_swap>,
       .expect = partners_first,
       .begin = to_read,
       .end = unlock_all,
       .has_size = false},
      {"win_allocate", each<allocate>, partners},
  });
  return all;
}

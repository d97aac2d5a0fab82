// Usage: recovering SCENARIO, on 4 ranks that keep going. Each survivor prints "done".
#include <weft/weft.hpp>

#include <array>
#include <csignal>
#include <vector>

#include "recovery/scenarios.hpp"

namespace weft::test {
namespace {

constexpr MPI_Comm world = MPI_COMM_WORLD;

/// Nobody is still in an earlier call by then.
void lose(int victim) {
  int flags = 0;
  MPIX_Comm_agree(world, &flags);
  if (rank_in(world) == victim) std::raise(SIGKILL);
  require_class(MPI_Recv(nullptr, 0, MPI_INT, victim, 0, world, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);
}

MPI_Comm duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  require_success(MPI_Comm_dup(comm, &copy));
  return copy;
}

MPI_Comm shrink(MPI_Comm comm) {
  MPI_Comm smaller = MPI_COMM_NULL;
  require_success(MPIX_Comm_shrink(comm, &smaller));
  return smaller;
}

std::vector<int> listed_by(int (*list)(MPI_Comm, MPI_Group*)) {
  MPI_Group listed = MPI_GROUP_NULL;
  MPI_Group all = MPI_GROUP_NULL;
  int size = 0;
  require_success(list(world, &listed));
  MPI_Comm_group(world, &all);
  MPI_Group_size(listed, &size);
  std::vector<int> ranks(size);
  for (int rank = 0; rank < size; ++rank)
    MPI_Group_translate_ranks(listed, 1, &rank, all, &ranks[rank]);
  return ranks;
}

void revocation_ends_calls_that_wait() {
  MPI_Comm comm = duplicate(world);
  std::vector<int> values(1 << 20);
  const int count = static_cast<int>(values.size());
  MPI_Request request = MPI_REQUEST_NULL;
  require_success(MPI_Irecv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 9, comm, &request));
  require_success(MPI_Barrier(world));
  const int rank = rank_in(world);
  if (rank == 0) {
    for (const double until = MPI_Wtime() + 0.1; MPI_Wtime() < until;) {
    }
    require_success(MPIX_Comm_revoke(comm));
  }
  require_class(rank == 1   ? MPI_Send(values.data(), count, MPI_INT, 0, 0, comm)
                : rank == 2 ? MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE)
                            : MPI_Barrier(comm),
                MPIX_ERR_REVOKED);
  require_class(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
  int flag = 0;
  require_success(MPIX_Comm_is_revoked(comm, &flag));
  require(flag == 1);
  require_success(MPIX_Comm_agree(comm, &flag));
  require(sum_over(world, 1) == 4 && sum_over(shrink(comm), 1) == 4);
  require_success(MPI_Comm_free(&comm));
}

void losses_are_listed_and_acknowledged_in_order() {
  lose(2);
  lose(1);
  require(listed_by(MPIX_Comm_get_failed) == std::vector{2, 1});
  require(listed_by(MPIX_Comm_failure_get_acked).empty());
  int acknowledged = 0;
  int flags = rank_in(world) == 0 ? 0b110 : 0b011;
  require_success(MPIX_Comm_ack_failed(world, 1, &acknowledged));
  require(acknowledged == 1 && listed_by(MPIX_Comm_failure_get_acked) == std::vector{2});
  require_class(MPIX_Comm_agree(world, &flags), MPIX_ERR_PROC_FAILED);
  require(flags == 0b010);
  require_success(MPIX_Comm_failure_ack(world));
  require_success(MPIX_Comm_agree(world, &flags));
  require_class(MPIX_Comm_ack_failed(world, -1, &acknowledged), MPI_ERR_ARG);
}

void a_wildcard_is_pending_until_the_loss_is_acknowledged() {
  const int rank = rank_in(world);
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  require_success(MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, 5, world, &request));
  lose(3);
  require_class(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
  require_class(MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 6, world, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);
  require_success(MPIX_Comm_failure_ack(world));
  int flags = 0;
  require_success(MPIX_Comm_agree(world, &flags));
  require_success(MPI_Send(&rank, 1, MPI_INT, (rank + 1) % 3, 5, world));
  require_success(MPI_Wait(&request, MPI_STATUS_IGNORE));
  require(received == (rank + 2) % 3);
}

void an_intercommunicator_agrees_and_shrinks() {
  const int side = rank_in(world) % 2;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm across = MPI_COMM_NULL;
  require_success(MPI_Comm_split(world, side, 0, &half));
  require_success(MPI_Intercomm_create(half, 0, world, 1 - side, 0, &across));
  int flags = 0b100 | 1 << side;
  require_success(MPIX_Comm_agree(across, &flags));
  require(flags == (0b100 | 1 << (1 - side)));
  lose(0);
  require(sum_over(shrink(across), rank_in(world)) == (side == 0 ? 1 + 3 : 2));
}

void all_is_as_before_among_the_survivors() {
  lose(1);
  const MPI_Comm comm = shrink(world);
  require(sum_over(duplicate(comm), rank_in(world)) == 5);
  int cell = 0;
  const int one = 1;
  MPI_Win window = MPI_WIN_NULL;
  require_success(MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &window));
  MPI_Win_fence(0, window);
  MPI_Accumulate(&one, 1, MPI_INT, 2, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  require(cell == (rank_in(comm) == 2 ? 3 : 0));
}

// Rank 0 frees at once, and rank 2 only after more work on that rank's window.
void a_window_with_a_lost_rank_can_be_freed() {
  std::array<int, 2> cells{};
  std::array<MPI_Win, 2> windows{};
  for (std::size_t index = 0; index < windows.size(); ++index) {
    require_success(
        MPI_Win_create(&cells[index], sizeof(int), 1, MPI_INFO_NULL, world, &windows[index]));
    MPI_Win_set_errhandler(windows[index], MPI_ERRORS_RETURN);
  }
  auto& [fenced, locked] = windows;
  require_success(MPI_Win_fence(0, fenced));
  lose(1);
  const MPI_Comm survivors = shrink(world);
  const int one = 1;
  MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, fenced);
  require_class(MPI_Win_fence(0, fenced), MPIX_ERR_PROC_FAILED);
  if (rank_in(world) == 2) {
    require_success(MPI_Barrier(survivors));
    int before = 0;
    const std::array codes{MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, locked),
                           MPI_Fetch_and_op(&one, &before, MPI_INT, 0, 0, MPI_SUM, locked),
                           MPI_Win_unlock(0, locked)};
    require(codes != std::array{MPI_SUCCESS, MPI_SUCCESS, MPI_SUCCESS});
  }
  for (MPI_Win& window : windows) {
    require_class(MPI_Win_free(&window), MPIX_ERR_PROC_FAILED);
    require(window == MPI_WIN_NULL);
  }
  if (rank_in(world) != 2) require_success(MPI_Barrier(survivors));
  require(sum_over(survivors, rank_in(world)) == 5);
  require(cells[1] == 0);
}

Errc error_of(const std::function<void()>& call) try {
  call();
  return Errc::none;
} catch (const Error& error) {
  return error.code();
}

void the_same_in_cxx() {
  const Job job;
  const Communicator comm = job.world().duplicate();
  lose(0);
  require(error_of([&] { comm.barrier(); }) == Errc::lost);
  require(comm.lost() == std::vector{Rank{0}});
  int flags = ~(1 << comm.rank());
  require(error_of([&] { comm.iagree(flags).wait(); }) == Errc::lost && flags == ~0b1110);
  require(comm.acknowledge_losses() == 1);
  comm.agree(flags);

  if (comm.rank() == 1) comm.revoke();
  require(error_of([&] { comm.receive(flags, Rank{1}); }) == Errc::revoked && comm.is_revoked());
  Communicator survivors;
  comm.ishrink(survivors).wait();
  int sum = comm.rank();
  survivors.shrink().allreduce(sum, weft::sum);
  require(sum == 6 && survivors.rank() == comm.rank() - 1);
}

const Scenarios scenarios{{"revoke", revocation_ends_calls_that_wait},
                          {"acknowledge", losses_are_listed_and_acknowledged_in_order},
                          {"wildcard", a_wildcard_is_pending_until_the_loss_is_acknowledged},
                          {"across", an_intercommunicator_agrees_and_shrinks},
                          {"afterwards", all_is_as_before_among_the_survivors},
                          {"window", a_window_with_a_lost_rank_can_be_freed},
                          {"cxx", the_same_in_cxx}};

}  // namespace
}  // namespace weft::test

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  weft::test::scenarios.at(arguments[1])();
  MPI_Finalize();
  std::puts("done");
}

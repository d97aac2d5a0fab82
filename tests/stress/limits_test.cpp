// Floods, and sizes and numbers far past the usual. A cost that grew with the square of these
// numbers would take hours.
#include <gmock/gmock.h>
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "mpi/bindings.hpp"
#include "support/process_status.hpp"

namespace weft::test {
namespace {

using Floods = Bindings;
using Scale = Bindings;

constexpr int million = 1'000'000;

void wait_for_all(std::vector<MPI_Request>& requests) {
  ASSERT_EQ(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE),
            MPI_SUCCESS);
}

/// Whether each value is its index times `factor`.
bool counts_up(const std::vector<int>& values, int factor = 1) {
  int index = 0;
  return std::ranges::all_of(values, [&](int value) { return value == factor * index++; });
}

std::vector<int> numbers_below(int end) {
  std::vector<int> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// The receiver keeps looking for something else, so it takes in all that the sender may send.
TEST_F(Floods, ASenderThatOutrunsItsReceiverIsSlowed) {
  constexpr int messages = 50'000;
  std::vector<int> message(1000);
  const std::size_t before = status_bytes("VmRSS");
  for (int looks = 0, found = 0; rank == 0 && looks < 5000; ++looks, ::usleep(100)) {
    MPI_Iprobe(MPI_ANY_SOURCE, 1, comm, &found, MPI_STATUS_IGNORE);
  }
  EXPECT_LT(status_bytes("VmRSS"), before + (32 << 20));
  for (int number = 0; number < messages; ++number) {
    message.back() = rank == 1 ? number : -1;
    if (rank == 1) MPI_Send(message.data(), 1000, MPI_INT, 0, 0, comm);
    if (rank != 0) continue;
    MPI_Recv(message.data(), 1000, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
    ASSERT_EQ(message.back(), number);
  }
}

TEST_F(Floods, TheLastOfFarMoreThanTheCreditMayBeReceivedFirst) {
  constexpr int messages = 100'000;
  const std::vector<int> sent = numbers_below(messages);
  std::vector<int> received(messages);
  std::vector<MPI_Request> requests(messages);
  for (int tag = 0; tag < messages; ++tag) {
    MPI_Isend(&sent[tag], 1, MPI_INT, next, tag, comm, &requests[tag]);
  }
  for (int tag = messages; tag-- > 0;) {
    MPI_Recv(&received[tag], 1, MPI_INT, previous, tag, comm, MPI_STATUS_IGNORE);
  }
  wait_for_all(requests);
  EXPECT_TRUE(counts_up(received));
}

TEST_F(Scale, AMillionReceivesAndSendsArePending) {
  const std::vector<int> sent = numbers_below(million);
  std::vector<int> received(million);
  std::vector<MPI_Request> requests;
  for (int tag = 0; tag < million; ++tag) {
    MPI_Irecv(&received[tag], 1, MPI_INT, tag % 2 == 0 ? previous : MPI_ANY_SOURCE, tag, comm,
              &requests.emplace_back());
  }
  for (int tag = million; tag-- > 0;) {
    MPI_Issend(&sent[tag], 1, MPI_INT, next, tag, comm, &requests.emplace_back());
  }
  wait_for_all(requests);
  EXPECT_TRUE(counts_up(received));
}

// Rank 0 has begun all before any other rank begins one, and those take them one at a time.
TEST_F(Scale, AMillionCollectivesArePending) {
  std::vector<int> sums = numbers_below(million);
  std::vector<MPI_Request> requests(million);
  if (rank != 0) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  for (int index = 0; index < million; ++index) {
    MPI_Iallreduce(MPI_IN_PLACE, &sums[index], 1, MPI_INT, MPI_SUM, comm, &requests[index]);
    if (rank != 0) MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
  }
  for (int other = 1; rank == 0 && other < size; ++other)
    MPI_Send(nullptr, 0, MPI_INT, other, 0, comm);
  wait_for_all(requests);
  EXPECT_TRUE(counts_up(sums, size));
}

// They are freed with a receive open, which keeps each alive.
TEST_F(Scale, AHundredThousandCommunicatorsAreAlive) {
  constexpr int count = 100'000;
  std::vector<MPI_Comm> comms(count);
  for (MPI_Comm& made : comms) ASSERT_EQ(MPI_Comm_dup(comm, &made), MPI_SUCCESS);
  std::vector<int> sums = numbers_below(count);
  std::vector<int> received(count);
  std::vector<MPI_Request> requests(count);
  for (int index = 0; index < count; ++index) {
    MPI_Allreduce(MPI_IN_PLACE, &sums[index], 1, MPI_INT, MPI_SUM, comms[index]);
    MPI_Irecv(&received[index], 1, MPI_INT, previous, 0, comms[index], &requests[index]);
    MPI_Send(&sums[index], 1, MPI_INT, next, 0, comms[index]);
  }
  for (MPI_Comm& made : comms) MPI_Comm_free(&made);
  wait_for_all(requests);
  EXPECT_TRUE(counts_up(received, size));
}

// Each page of the sender's that is never written costs no memory.
TEST_F(Scale, AMessageAndABroadcastReachPastFourGiB) {
  constexpr std::size_t bytes = (std::size_t{4} << 30) + 4099;
  constexpr std::size_t stride = (1 << 20) + 1;
  void* const memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  auto* const data = static_cast<unsigned char*>(memory);
  for (const int round : {1, 2}) {
    const auto mark = [&](std::size_t at) { return static_cast<unsigned char>(at % 251 + round); };
    for (std::size_t at = (bytes - 1) % stride; rank == 0 && at < bytes; at += stride)
      data[at] = mark(at);
    if (round == 2) {
      MPI_Bcast_c(data, bytes, MPI_BYTE, 0, comm);
    } else if (rank == 0) {
      MPI_Send_c(data, bytes, MPI_BYTE, 1, 0, comm);
    } else {
      MPI_Status status;
      MPI_Recv_c(data, bytes, MPI_BYTE, 0, 0, comm, &status);
      EXPECT_EQ(ask<MPI_Count>(MPI_Get_count_c, &status, MPI_BYTE), bytes);
    }
    for (std::size_t at = (bytes - 1) % stride; at < bytes; at += stride)
      ASSERT_EQ(data[at], mark(at)) << at;
  }
  ::munmap(memory, bytes);
}

}  // namespace
}  // namespace weft::test

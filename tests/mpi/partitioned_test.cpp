// Partitioned communication, round a ring.
#include <numeric>
#include <thread>
#include <vector>

#include "mpi/bindings.hpp"

namespace weft::test {
namespace {

class Partitioned : public Bindings {
 protected:
  ~Partitioned() override {
    for (MPI_Request& request : ends) {
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
  }

  void make_ends(int count, int sent_parts, int received_parts) {
    outgoing.resize(count);
    incoming.assign(count, -1);
    EXPECT_OK(MPI_Precv_init(incoming.data(), received_parts, count / received_parts, MPI_INT,
                             previous, 7, comm, MPI_INFO_NULL, &receive));
    EXPECT_OK(MPI_Psend_init(outgoing.data(), sent_parts, count / sent_parts, MPI_INT, next, 7,
                             comm, MPI_INFO_NULL, &send));
  }

  std::array<MPI_Request, 2> ends{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Request& receive = ends[0];
  MPI_Request& send = ends[1];
  std::vector<int> outgoing;
  std::vector<int> incoming;
};

TEST_F(Partitioned, ThreadsFillPartsThatTheReceiverCutsOtherwise) {
  constexpr int count = 3 * 4 * 20'000;
  make_ends(count, 4, 3);
  for (int round = 0; round < 3; ++round) {
    MPI_Startall(2, ends.data());
    std::vector<std::jthread> fillers;
    fillers.reserve(4);
    for (int part = 0; part < 4; ++part) {
      fillers.emplace_back([&, part, request = send] {
        const int first = part * (count / 4);
        std::iota(&outgoing[first], &outgoing[first] + count / 4, first + rank + round);
        MPI_Pready(part, request);
      });
    }
    std::array<MPI_Status, 2> statuses{};
    EXPECT_OK(MPI_Waitall(2, ends.data(), statuses.data()));
    std::vector<int> expected(count);
    std::iota(expected.begin(), expected.end(), previous + round);
    EXPECT_TRUE(incoming == expected);
    EXPECT_EQ(statuses[0].MPI_SOURCE, previous);
    EXPECT_EQ(ask(MPI_Get_count, statuses.data(), MPI_INT), count);
  }
}

TEST_F(Partitioned, APartArrivesWhileOthersAreNotReady) {
  make_ends(6, 3, 2);
  outgoing = {0, 1, 2, 3, 4, 5};
  EXPECT_EQ(ask(MPI_Parrived, receive, 0), 1);  // it is not active
  MPI_Startall(2, ends.data());
  const std::array later{2, 1};
  MPI_Pready_list(2, later.data(), send);
  while (ask(MPI_Parrived, receive, 1) == 0) {
  }
  EXPECT_THAT(std::vector(incoming.begin() + 3, incoming.end()), testing::ElementsAre(3, 4, 5));
  EXPECT_EQ(ask(MPI_Parrived, receive, 0), 0);
  MPI_Barrier(comm);
  MPI_Pready_range(0, 0, send);
  MPI_Waitall(2, ends.data(), MPI_STATUSES_IGNORE);
  EXPECT_EQ(incoming, outgoing);
}

TEST_F(Partitioned, EndsPairUpInOrderAndApartFromOtherMessages) {
  int plain = -1;
  auto wildcard =
      ask<MPI_Request>(MPI_Irecv, &plain, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm);
  make_ends(4, 4, 4);
  for (MPI_Request& unused : ends) MPI_Request_free(&unused);
  make_ends(2, 1, 2);
  outgoing = {rank, rank};
  MPI_Startall(2, ends.data());
  MPI_Pready(0, send);
  EXPECT_OK(MPI_Waitall(2, ends.data(), MPI_STATUSES_IGNORE));
  EXPECT_THAT(incoming, testing::ElementsAre(previous, previous));
  MPI_Send(&size, 1, MPI_INT, next, 7, comm);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  EXPECT_EQ(plain, size);
}

TEST_F(Partitioned, TooLongASendIsTruncated) {
  outgoing = {1, 2, 3, 4};
  incoming = {0, 0, 0, 0};
  MPI_Psend_init(outgoing.data(), 4, 1, MPI_INT, next, 0, comm, MPI_INFO_NULL, &send);
  MPI_Precv_init(incoming.data(), 1, 3, MPI_INT, previous, 0, comm, MPI_INFO_NULL, &receive);
  MPI_Startall(2, ends.data());
  MPI_Pready_range(0, 3, send);
  EXPECT_FAILS(MPI_Wait(&receive, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
  EXPECT_OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
  EXPECT_THAT(incoming, testing::ElementsAre(1, 2, 3, 0));
}

TEST_F(Partitioned, MisuseIsRefused) {
  next = previous = MPI_PROC_NULL;
  make_ends(2, 2, 2);
  int flag = 0;
  EXPECT_FAILS(MPI_Pready(0, send), MPI_ERR_REQUEST, "not been started");
  MPI_Startall(2, ends.data());
  EXPECT_FAILS(MPI_Pready_range(0, 2, send), MPI_ERR_ARG, "partition 2 is not among");
  EXPECT_OK(MPI_Pready_range(0, 1, send));
  EXPECT_FAILS(MPI_Pready(1, send), MPI_ERR_ARG, "ready already");
  EXPECT_FAILS(MPI_Pready(0, receive), MPI_ERR_REQUEST, "not a partitioned send");
  EXPECT_FAILS(MPI_Parrived(send, 0, &flag), MPI_ERR_REQUEST, "not a partitioned receive");
  EXPECT_OK(MPI_Waitall(2, ends.data(), MPI_STATUSES_IGNORE));
  MPI_Request never{};
  EXPECT_FAILS(MPI_Precv_init(&flag, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_INFO_NULL, &never),
               MPI_ERR_RANK, "must name its source");
}

}  // namespace
}  // namespace weft::test

// Each bad argument gives its error class, and a text with the call, the argument and its value.
#include <array>
#include <climits>
#include <vector>

#include "mpi/bindings.hpp"

namespace weft::test {
namespace {

class BadInput : public Bindings {
 protected:
  int in = 0;
  int out = 0;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
};

TEST_F(BadInput, Messages) {
  EXPECT_FAILS(MPI_Send(&in, -1, MPI_INT, 0, 0, comm), MPI_ERR_COUNT, "MPI_Send: count is -1");
  EXPECT_FAILS(MPI_Send_c(&in, LLONG_MAX, MPI_INT, 0, 0, comm), MPI_ERR_COUNT, "MPI_Send_c: count");
  EXPECT_FAILS(MPI_Send(&in, 1, MPI_INT, 99, 0, comm), MPI_ERR_RANK, "99");
  EXPECT_FAILS(MPI_Send(&in, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm), MPI_ERR_RANK);
  EXPECT_FAILS(MPI_Send(&in, 1, MPI_INT, 0, MPI_ANY_TAG, comm), MPI_ERR_TAG, "-1");
  EXPECT_FAILS(MPI_Send(nullptr, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER, "buf");
  EXPECT_FAILS(MPI_Send(&in, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
  EXPECT_FAILS(MPI_Bsend_init(&in, 1, MPI_INT, 99, 0, comm, &request), MPI_ERR_RANK, "99");
  EXPECT_FAILS(MPI_Recv(&out, 1, MPI_INT, -9, 0, comm, &status), MPI_ERR_RANK, "-9");
#ifdef MPICH  // elsewhere that is MPI_STATUS_IGNORE
  EXPECT_FAILS(MPI_Recv(&out, 1, MPI_INT, 0, 0, comm, nullptr), MPI_ERR_ARG, "status is a null");
#endif
  EXPECT_FAILS(MPI_Irecv(&out, 1, MPI_INT, 0, 0, comm, nullptr), MPI_ERR_ARG, "request is a null");
  EXPECT_FAILS(MPI_Sendrecv(&in, 1, MPI_INT, 0, 0, &out, -2, MPI_INT, 0, 0, comm, &status),
               MPI_ERR_COUNT, "recvcount is -2");
  EXPECT_FAILS(MPI_Test_cancelled(MPI_STATUS_IGNORE, &out), MPI_ERR_ARG, "MPI_STATUS_IGNORE");
}

TEST_F(BadInput, Requests) {
  EXPECT_FAILS(MPI_Start(&request), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
  EXPECT_FAILS(MPI_Cancel(&request), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
  EXPECT_FAILS(MPI_Request_free(&request), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
  EXPECT_FAILS(MPI_Waitall(-1, &request, &status), MPI_ERR_COUNT, "count is -1");
  EXPECT_FAILS(MPI_Waitall(1, nullptr, &status), MPI_ERR_ARG, "requests");
  EXPECT_OK(MPI_Waitall(0, nullptr, nullptr));
  MPI_Irecv(&out, 1, MPI_INT, MPI_PROC_NULL, 0, comm, &request);
  MPI_Request stale = request;
  EXPECT_FAILS(MPI_Start(&request), MPI_ERR_REQUEST, "not persistent");
  MPI_Wait(&request, &status);
  EXPECT_FAILS(MPI_Wait(&stale, &status), MPI_ERR_REQUEST, "freed");
}

TEST_F(BadInput, ATestOfOpenRequestsChecksEveryArgument) {
  std::array<MPI_Request, 2> open{};
  std::array<int, 2> indices{};
  std::array<int, 2> received{};
  const int self = ask<int>(MPI_Comm_rank, comm);
  for (const int i : {0, 1}) MPI_Irecv(&received[i], 1, MPI_INT, self, i, comm, &open[i]);
  EXPECT_OK(MPI_Testsome(2, open.data(), &out, indices.data(), MPI_STATUSES_IGNORE));
  EXPECT_EQ(out, 0);
  EXPECT_FAILS(MPI_Testsome(2, open.data(), &out, nullptr, MPI_STATUSES_IGNORE), MPI_ERR_ARG,
               "indices");

  request = open[1];
  MPI_Request_free(&request);  // it stays under way
  EXPECT_FAILS(MPI_Testany(2, open.data(), &in, &out, &status), MPI_ERR_REQUEST, "freed");
  EXPECT_FAILS(MPI_Testsome(2, open.data(), &out, indices.data(), MPI_STATUSES_IGNORE),
               MPI_ERR_REQUEST, "freed");
  for (const int tag : {1, 0}) MPI_Ssend(&in, 1, MPI_INT, self, tag, comm);
  MPI_Wait(open.data(), &status);
}

TEST_F(BadInput, NoNumberCrashesAsAHandle) {
  for (unsigned top = 0; top < 256; ++top) {
    for (const unsigned rest : {0xabcdefU, 0xffffffU, 0x00ff7fU}) {
      const auto number = static_cast<int>(top << 24 | rest);
      EXPECT_FAILS(MPI_Comm_size(MPI_Comm_fromint(number), &out), MPI_ERR_COMM);
      EXPECT_FAILS(MPI_Group_size(MPI_Group_fromint(number), &out), MPI_ERR_GROUP);
      EXPECT_FAILS(MPI_Info_get_nkeys(MPI_Info_fromint(number), &out), MPI_ERR_INFO);
      EXPECT_FAILS(MPI_Comm_set_errhandler(comm, MPI_Errhandler_fromint(number)),
                   MPI_ERR_ERRHANDLER);
      request = MPI_Request_fromint(number);
      EXPECT_FAILS(MPI_Wait(&request, &status), MPI_ERR_REQUEST);
    }
  }
}

TEST_F(BadInput, AFreedHandleStaysInvalidWhileOthersComeAndGo) {
  auto info = ask<MPI_Info>(MPI_Info_create);
  const MPI_Info stale = info;
  for (int round = 0; round < 5000; ++round) {
    MPI_Info_free(&info);
    MPI_Info_create(&info);
    ASSERT_NE(MPI_Info_get_nkeys(stale, &out), MPI_SUCCESS);
  }
}

TEST_F(BadInput, Collectives) {
  EXPECT_FAILS(MPI_Bcast(&in, 1, MPI_INT, 99, comm), MPI_ERR_ROOT, "MPI_Bcast: root 99");
  EXPECT_FAILS(MPI_Ibcast(&in, 1, MPI_INT, MPI_ROOT, comm, &request), MPI_ERR_ROOT, "MPI_Ibcast");
  EXPECT_FAILS(MPI_Bcast_init(&in, 1, MPI_INT, 0, comm, MPI_Info_fromint(0x5005), &request),
               MPI_ERR_INFO, "0x5005");
  EXPECT_FAILS(MPI_Allreduce(&in, &in, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER, "MPI_IN_PLACE");
  EXPECT_FAILS(MPI_Allreduce(&in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER,
               "recvbuf");
  EXPECT_FAILS(MPI_Allreduce(&in, &out, 1, MPI_INT, MPI_OP_NULL, comm), MPI_ERR_OP, "MPI_OP_NULL");
  EXPECT_FAILS(MPI_Allreduce(&in, &out, 1, MPI_FLOAT, MPI_BXOR, comm), MPI_ERR_OP);
  EXPECT_FAILS(MPI_Allgatherv(&in, 1, MPI_INT, &out, nullptr, &in, MPI_INT, comm), MPI_ERR_ARG,
               "counts");
  const std::vector negative(size, -4);
  EXPECT_FAILS(
      MPI_Allgatherv(&in, 1, MPI_INT, &out, negative.data(), negative.data(), MPI_INT, comm),
      MPI_ERR_COUNT, "recvcounts is -4");
  const std::vector<MPI_Count> huge(size, LLONG_MAX);
  EXPECT_FAILS(MPI_Reduce_scatter_c(&in, &out, huge.data(), MPI_INT, MPI_SUM, comm), MPI_ERR_COUNT,
               "overflow");
  EXPECT_FAILS(MPI_Neighbor_allgather(&in, 1, MPI_INT, &out, 1, MPI_INT, comm), MPI_ERR_TOPOLOGY);
  EXPECT_OK(MPI_Barrier(comm));
}

TEST_F(BadInput, GroupsCommunicatorsAndTopologies) {
  auto group = ask<MPI_Group>(MPI_Comm_group, comm);
  const std::array twice{0, 0};
  EXPECT_FAILS(MPI_Group_incl(group, 2, twice.data(), &group), MPI_ERR_RANK, "twice");
  int ranges[2][3] = {{0, 0, 0}, {0, INT_MAX, 1}};
  EXPECT_FAILS(MPI_Group_range_incl(group, 1, &ranges[0], &group), MPI_ERR_ARG, "stride of 0");
  EXPECT_FAILS(MPI_Group_range_incl(group, 1, &ranges[1], &group), MPI_ERR_RANK);
  EXPECT_FAILS(MPI_Comm_split(comm, -2, 0, &made), MPI_ERR_ARG, "color is -2");
  EXPECT_FAILS(MPI_Comm_remote_size(comm, &out), MPI_ERR_COMM, "no intercommunicator");
  EXPECT_FAILS(MPI_Comm_rank(comm, nullptr), MPI_ERR_ARG, "MPI_Comm_rank: rank is a null pointer");
  made = MPI_COMM_SELF;
  EXPECT_FAILS(MPI_Comm_free(&made), MPI_ERR_COMM, "MPI_COMM_SELF");
  std::array dims{INT_MAX, INT_MAX};
  made = comm;
  EXPECT_FAILS(MPI_Cart_create(comm, 2, dims.data(), twice.data(), 0, &made), MPI_ERR_ARG,
               "grid needs");
  EXPECT_EQ(made, MPI_COMM_NULL);
  EXPECT_FAILS(MPI_Dims_create(6, 2, dims.data()), MPI_ERR_DIMS);
  EXPECT_FAILS(MPI_Cartdim_get(comm, &out), MPI_ERR_TOPOLOGY);
  EXPECT_FAILS(MPI_Dist_graph_create_adjacent(comm, 1, &size, MPI_UNWEIGHTED, 0, nullptr,
                                              MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made),
               MPI_ERR_RANK, "source");
}

}  // namespace
}  // namespace weft::test

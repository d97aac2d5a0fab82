// Both APIs in one process.
#include <weft/mpi.hpp>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using WithMpi = Api;

TEST_F(WithMpi, PredefinedCommunicatorsAreTheSame) {
  EXPECT_EQ(to_mpi(job.world()), MPI_COMM_WORLD);
  EXPECT_EQ(to_mpi(job.self()), MPI_COMM_SELF);
  EXPECT_EQ(to_mpi(from_mpi(MPI_COMM_WORLD)), MPI_COMM_WORLD);
  EXPECT_EQ(to_mpi(Communicator{}), MPI_COMM_NULL);
  EXPECT_FALSE(from_mpi(MPI_COMM_NULL));
}

TEST_F(WithMpi, MessagesAndCollectivesCrossBetweenTheApis) {
  const MPI_Comm handle = to_mpi(world);
  EXPECT_EQ(to_mpi(world), handle);
  const Request sent = world.isend(me, next, Tag{3});
  int value = -1;
  MPI_Recv(&value, 1, MPI_INT, previous, 3, handle, MPI_STATUS_IGNORE);
  EXPECT_EQ(value, previous);

  if (me % 2 == 0) world.allreduce(value, sum);
  if (me % 2 == 1) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, handle);
  EXPECT_EQ(value, ranks * (ranks - 1) / 2);
}

TEST_F(WithMpi, ANewHandleEndsWithItsCommunicator) {
  MPI_Comm handle = MPI_COMM_NULL;
  {
    const Communicator twin = world.duplicate();
    handle = to_mpi(twin);
    EXPECT_EQ(to_mpi(from_mpi(handle)), handle);
    EXPECT_EQ(from_mpi(handle).size(), ranks);
  }
  EXPECT_ERROR(communicator, "is not a communicator", from_mpi(handle));
}

TEST_F(WithMpi, AGridOutlivesItsHandle) {
  const int periodic = 1;
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &handle);
  const Grid ring{from_mpi(handle)};
  MPI_Comm_free(&handle);
  ring.barrier();
  EXPECT_EQ(ring.neighbor(0, 1), next);

  int source = -1;
  int destination = -1;
  MPI_Cart_shift(to_mpi(ring), 0, 1, &source, &destination);
  EXPECT_EQ(source, previous);
}

}  // namespace
}  // namespace weft::test

// The collectives among the neighbours of a grid or a graph.
#include "mpi/collective.hpp"

namespace weft::mpi {
namespace {

using impl::BlockViews;

const impl::Topology& topology_of(const Comm& comm) {
  if (!comm.core().topology) fail(MPI_ERR_TOPOLOGY, "the communicator has no topology");
  return *comm.core().topology;
}

std::size_t sources(const Comm& comm) { return topology_of(comm).sources.size(); }
std::size_t destinations(const Comm& comm) { return topology_of(comm).destinations.size(); }

/// A rank that sends to nobody needs no buffer.
std::size_t any_destination(const Comm& comm) { return destinations(comm) == 0 ? 0 : 1; }

}  // namespace

WEFT_MPI_COLLECTIVE(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, const void* sendbuf,
                    Count sendcount, MPI_Datatype sendtype, void* recvbuf, Count recvcount,
                    MPI_Datatype recvtype, Comm& comm) {
  const BlockViews input =
      equal_blocks(sendbuf, sendcount, sendtype, send_buffer, any_destination(comm));
  const BlockViews output =
      equal_blocks(recvbuf, recvcount, recvtype, receive_buffer, sources(comm));
  form(comm, {Collective::neighbor_allgather, {}, false, {input, output}});
}

WEFT_MPI_COLLECTIVE(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, const void* sendbuf,
                    Count sendcount, MPI_Datatype sendtype, void* recvbuf, const Count* recvcounts,
                    const Displacement* rdispls, MPI_Datatype recvtype, Comm& comm) {
  const BlockViews input =
      equal_blocks(sendbuf, sendcount, sendtype, send_buffer, any_destination(comm));
  UnequalBlocks output{receive_blocks};
  output.set(recvbuf, recvcounts, rdispls, recvtype, sources(comm));
  form(comm, {Collective::neighbor_allgatherv, {}, false, {input, output.blocks()}});
}

WEFT_MPI_COLLECTIVE(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, const void* sendbuf,
                    Count sendcount, MPI_Datatype sendtype, void* recvbuf, Count recvcount,
                    MPI_Datatype recvtype, Comm& comm) {
  const BlockViews input =
      equal_blocks(sendbuf, sendcount, sendtype, send_buffer, destinations(comm));
  const BlockViews output =
      equal_blocks(recvbuf, recvcount, recvtype, receive_buffer, sources(comm));
  form(comm, {Collective::neighbor_alltoall, {}, false, {input, output}});
}

WEFT_MPI_COLLECTIVE(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, const void* sendbuf,
                    const Count* sendcounts, const Displacement* sdispls, MPI_Datatype sendtype,
                    void* recvbuf, const Count* recvcounts, const Displacement* rdispls,
                    MPI_Datatype recvtype, Comm& comm) {
  UnequalBlocks input{send_blocks};
  UnequalBlocks output{receive_blocks};
  input.set(sendbuf, sendcounts, sdispls, sendtype, destinations(comm));
  output.set(recvbuf, recvcounts, rdispls, recvtype, sources(comm));
  form(comm, {Collective::neighbor_alltoallv, {}, false, {input.blocks(), output.blocks()}});
}

WEFT_MPI_COLLECTIVE(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, const void* sendbuf,
                    const Count* sendcounts, const MPI_Aint* sdispls, const MPI_Datatype* sendtypes,
                    void* recvbuf, const Count* recvcounts, const MPI_Aint* rdispls,
                    const MPI_Datatype* recvtypes, Comm& comm) {
  UnequalBlocks input{send_blocks};
  UnequalBlocks output{receive_blocks};
  input.set(sendbuf, sendcounts, sdispls, sendtypes, destinations(comm));
  output.set(recvbuf, recvcounts, rdispls, recvtypes, sources(comm));
  form(comm, {Collective::neighbor_alltoallv, {}, false, {input.blocks(), output.blocks()}});
}

}  // namespace weft::mpi

// The collectives that move data from all ranks to all ranks.
#include "mpi/collective.hpp"

namespace weft::mpi {

using impl::BlockViews;

WEFT_MPI_COLLECTIVE(MPI_Allgather, MPI_Iallgather, const void* sendbuf, Count sendcount,
                    MPI_Datatype sendtype, void* recvbuf, Count recvcount, MPI_Datatype recvtype,
                    Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  const BlockViews input =
      in_place ? BlockViews{} : equal_blocks(sendbuf, sendcount, sendtype, send_buffer);
  const ReceivedBlocks output{recvbuf, recvcount, recvtype, comm, size_sent(input, in_place)};
  form(comm, {Collective::allgather, {}, in_place, {input, output.blocks()}});
}

WEFT_MPI_COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, const void* sendbuf, Count sendcount,
                    MPI_Datatype sendtype, void* recvbuf, const Count* recvcounts,
                    const Displacement* rdispls, MPI_Datatype recvtype, Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  const BlockViews input =
      in_place ? BlockViews{} : equal_blocks(sendbuf, sendcount, sendtype, send_buffer);
  UnequalBlocks output{receive_blocks};
  output.set(recvbuf, recvcounts, rdispls, recvtype, peer_count(comm));
  form(comm, with_spare_room({Collective::allgatherv, {}, in_place, {input, output.blocks()}}));
}

WEFT_MPI_COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, const void* sendbuf, Count sendcount,
                    MPI_Datatype sendtype, void* recvbuf, Count recvcount, MPI_Datatype recvtype,
                    Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  const BlockViews input =
      in_place ? BlockViews{}
               : equal_blocks(sendbuf, sendcount, sendtype, send_buffer, peer_count(comm));
  const ReceivedBlocks output{recvbuf, recvcount, recvtype, comm, size_sent(input, in_place)};
  if (sendtype == recvtype) {
    refuse_alias(sendbuf, recvbuf, std::min(input.first.size, output.blocks().first.size));
  }
  form(comm, {Collective::alltoall, {}, in_place, {input, output.blocks()}});
}

WEFT_MPI_COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, const void* sendbuf, const Count* sendcounts,
                    const Displacement* sdispls, MPI_Datatype sendtype, void* recvbuf,
                    const Count* recvcounts, const Displacement* rdispls, MPI_Datatype recvtype,
                    Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  UnequalBlocks input{send_blocks};
  UnequalBlocks output{receive_blocks};
  if (!in_place) input.set(sendbuf, sendcounts, sdispls, sendtype, peer_count(comm));
  output.set(recvbuf, recvcounts, rdispls, recvtype, peer_count(comm));
  form(comm,
       with_spare_room({Collective::alltoallv, {}, in_place, {input.blocks(), output.blocks()}}));
}

WEFT_MPI_COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, const void* sendbuf, const Count* sendcounts,
                    const Displacement* sdispls, const MPI_Datatype* sendtypes, void* recvbuf,
                    const Count* recvcounts, const Displacement* rdispls,
                    const MPI_Datatype* recvtypes, Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  UnequalBlocks input{send_blocks};
  UnequalBlocks output{receive_blocks};
  if (!in_place) input.set(sendbuf, sendcounts, sdispls, sendtypes, peer_count(comm));
  output.set(recvbuf, recvcounts, rdispls, recvtypes, peer_count(comm));
  form(comm,
       with_spare_room({Collective::alltoallv, {}, in_place, {input.blocks(), output.blocks()}}));
}

}  // namespace weft::mpi

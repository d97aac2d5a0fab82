// Barriers, and the collectives that move data to or from a root.
#include "mpi/collective.hpp"

namespace weft::mpi {

using impl::BlockViews;

WEFT_MPI(MPI_Barrier, Comm& comm) { Blocking{}(comm, {.kind = Collective::barrier}); }

WEFT_MPI(MPI_Ibarrier, Comm& comm, MPI_Request* request) {
  Nonblocking{request}(comm, {.kind = Collective::barrier});
}

WEFT_MPI(MPI_Barrier_init, Comm& comm, MPI_Info info, MPI_Request* request) {
  Persistent{info, request}(comm, {.kind = Collective::barrier});
}

WEFT_MPI_COLLECTIVE(MPI_Bcast, MPI_Ibcast, void* buf, Count count, MPI_Datatype datatype, int root,
                    Comm& comm) {
  const Roles roles{comm, root};
  const BlockViews data = roles.is_root || roles.is_member
                              ? equal_blocks(buf, count, datatype, only_buffer)
                              : BlockViews{};
  form(comm, {Collective::bcast, roles.root, false, {{}, data}});
}

WEFT_MPI_COLLECTIVE(MPI_Gather, MPI_Igather, const void* sendbuf, Count sendcount,
                    MPI_Datatype sendtype, void* recvbuf, Count recvcount, MPI_Datatype recvtype,
                    int root, Comm& comm) {
  const Roles roles{comm, root};
  const bool in_place = roles.is_in_place(sendbuf);
  const BlockViews input = roles.is_member && !in_place
                               ? equal_blocks(sendbuf, sendcount, sendtype, send_buffer)
                               : BlockViews{};
  const ReceivedBlocks output =
      roles.is_root ? ReceivedBlocks{recvbuf, recvcount, recvtype, comm, size_sent(input, in_place)}
                    : ReceivedBlocks{};
  form(comm, {Collective::gather, roles.root, in_place, {input, output.blocks()}});
}

WEFT_MPI_COLLECTIVE(MPI_Gatherv, MPI_Igatherv, const void* sendbuf, Count sendcount,
                    MPI_Datatype sendtype, void* recvbuf, const Count* recvcounts,
                    const Displacement* rdispls, MPI_Datatype recvtype, int root, Comm& comm) {
  const Roles roles{comm, root};
  const bool in_place = roles.is_in_place(sendbuf);
  const BlockViews input = roles.is_member && !in_place
                               ? equal_blocks(sendbuf, sendcount, sendtype, send_buffer)
                               : BlockViews{};
  UnequalBlocks output{receive_blocks};
  if (roles.is_root) output.set(recvbuf, recvcounts, rdispls, recvtype, peer_count(comm));
  form(comm,
       with_spare_room({Collective::gatherv, roles.root, in_place, {input, output.blocks()}}));
}

WEFT_MPI_COLLECTIVE(MPI_Scatter, MPI_Iscatter, const void* sendbuf, Count sendcount,
                    MPI_Datatype sendtype, void* recvbuf, Count recvcount, MPI_Datatype recvtype,
                    int root, Comm& comm) {
  const Roles roles{comm, root};
  const bool in_place = roles.is_in_place(recvbuf);
  const BlockViews input =
      roles.is_root ? equal_blocks(sendbuf, sendcount, sendtype, send_buffer, peer_count(comm))
                    : BlockViews{};
  const BlockViews output = roles.is_member && !in_place
                                ? equal_blocks(recvbuf, recvcount, recvtype, receive_buffer)
                                : BlockViews{};
  form(comm, {Collective::scatter, roles.root, in_place, {input, output}});
}

WEFT_MPI_COLLECTIVE(MPI_Scatterv, MPI_Iscatterv, const void* sendbuf, const Count* sendcounts,
                    const Displacement* sdispls, MPI_Datatype sendtype, void* recvbuf,
                    Count recvcount, MPI_Datatype recvtype, int root, Comm& comm) {
  const Roles roles{comm, root};
  const bool in_place = roles.is_in_place(recvbuf);
  UnequalBlocks input{send_blocks};
  if (roles.is_root) input.set(sendbuf, sendcounts, sdispls, sendtype, peer_count(comm));
  const BlockViews output = roles.is_member && !in_place
                                ? equal_blocks(recvbuf, recvcount, recvtype, receive_buffer)
                                : BlockViews{};
  form(comm,
       with_spare_room({Collective::scatterv, roles.root, in_place, {input.blocks(), output}}));
}

}  // namespace weft::mpi

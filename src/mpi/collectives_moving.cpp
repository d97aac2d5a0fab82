// Barriers, and the collectives that move data as it is.
#include <boost/container/small_vector.hpp>

#include <optional>

#include "mpi/collective.hpp"

namespace weft::mpi {
namespace {

using impl::BlockViews;

/// The equal blocks that a rank receives. Programs often give more room for each than they send,
/// and then only the start of each is used.
class ReceivedBlocks {
 public:
  ReceivedBlocks() = default;
  [[gnu::always_inline]] ReceivedBlocks(void* address, MPI_Count count, MPI_Datatype type,
                                        const Comm& comm, std::optional<Bytes> sent)
      : blocks_{equal_blocks(address, count, type, receive_buffer, peer_count(comm))} {
    // The other group of an intercommunicator may send another size than this one does.
    if (sent && *sent < blocks_.first.size && !comm.core().is_inter()) [[unlikely]] {
      narrow(address, count, type, *sent);
    }
  }

  [[nodiscard]] const impl::BlockViews& blocks() const { return blocks_; }

 private:
  [[gnu::cold, gnu::noinline]] void narrow(void* address, MPI_Count count, MPI_Datatype type,
                                           Bytes sent) {
    narrowed_ = impl::narrowed(count, committed_type(type, receive_buffer.datatype), sent);
    blocks_.first = narrowed_->view(address, 1);
  }

  impl::BlockViews blocks_;
  impl::Ref<const impl::Datatype> narrowed_;
};

/// Nothing in place, where a rank sends what it has room for.
std::optional<Bytes> size_sent(const impl::BlockViews& input, bool in_place) {
  return in_place ? std::nullopt : std::optional{input.first.size};
}

/// The blocks of a v or w form. It is empty until one of its setters is called.
class UnequalBlocks {
 public:
  explicit UnequalBlocks(BufferNames names) : names_{names} {}

  /// Displacements count items.
  template <class Count, class Displacement>
  void set(const void* address, const Count* counts, const Displacement* displacements,
           MPI_Datatype datatype, std::size_t blocks) {
    const impl::Datatype& type = committed_type(datatype, names_.datatype);
    prepare(counts, displacements, blocks);
    for (std::size_t i = 0; i < blocks; ++i) {
      add(address, counts[i], type, counts[i] == 0 ? 0 : type.offset_of(displacements[i]));
    }
  }

  /// Displacements count bytes. The datatype of an empty block is not looked at.
  template <class Count, class Displacement>
  void set(const void* address, const Count* counts, const Displacement* displacements,
           const MPI_Datatype* datatypes, std::size_t blocks) {
    prepare(counts, displacements, blocks);
    array_of(datatypes, blocks, "the array of datatypes");
    for (std::size_t i = 0; i < blocks; ++i) {
      add(address, counts[i],
          committed_type(counts[i] == 0 ? MPI_BYTE : datatypes[i], names_.datatype),
          displacements[i]);
    }
  }

  [[nodiscard]] impl::BlockViews blocks() const { return {.each = {views_.data(), views_.size()}}; }

 private:
  void prepare(const void* counts, const void* displacements, std::size_t blocks) {
    if (blocks == 0) return;
    not_null(counts, "the array of counts");
    not_null(displacements, "the array of displacements");
    views_.reserve(blocks);
  }

  void add(const void* address, MPI_Count count, const impl::Datatype& type,
           std::ptrdiff_t offset) {
    // From MPI_BOTTOM a displacement is a whole address, and no data lies in the first page.
    constexpr std::ptrdiff_t lowest_address = 4096;
    const bool is_invalid =
        address == MPI_IN_PLACE || (address == nullptr && offset < lowest_address);
    if (is_invalid) checked_view(address, count, type, names_.address, names_.count);
    const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(address) + offset;
    views_.push_back(
        type.view(reinterpret_cast<const void*>(start), not_negative(count, names_.count)));
  }

  BufferNames names_;
  boost::container::small_vector<impl::View, 32> views_;
};

/// A call of a v or w form, in which MPI's programs may give more room than is sent.
impl::CollectiveCall with_spare_room(impl::CollectiveCall call) {
  call.allows_spare_room = true;
  return call;
}

constexpr BufferNames send_blocks{"sendbuf", "an entry of sendcounts", "sendtype"};
constexpr BufferNames receive_blocks{"recvbuf", "an entry of recvcounts", "recvtype"};

const impl::Topology& topology_of(const Comm& comm) {
  if (!comm.core().topology) fail(MPI_ERR_TOPOLOGY, "the communicator has no topology");
  return *comm.core().topology;
}

std::size_t sources(const Comm& comm) { return topology_of(comm).sources.size(); }
std::size_t destinations(const Comm& comm) { return topology_of(comm).destinations.size(); }

/// A rank that sends to nobody needs no buffer.
std::size_t any_destination(const Comm& comm) { return destinations(comm) == 0 ? 0 : 1; }

// A v form gives these one datatype for each side, and a w form an array of them.

void swap_with_all(const void* sendbuf, auto* sendcounts, auto* sdispls, auto sendtype,
                   void* recvbuf, auto* recvcounts, auto* rdispls, auto recvtype, Comm& comm,
                   auto form) {
  const bool in_place = is_in_place(sendbuf, comm);
  UnequalBlocks input{send_blocks};
  UnequalBlocks output{receive_blocks};
  if (!in_place) input.set(sendbuf, sendcounts, sdispls, sendtype, peer_count(comm));
  output.set(recvbuf, recvcounts, rdispls, recvtype, peer_count(comm));
  form(comm,
       with_spare_room({Collective::alltoallv, {}, in_place, {input.blocks(), output.blocks()}}));
}

void swap_with_neighbours(const void* sendbuf, auto* sendcounts, auto* sdispls, auto sendtype,
                          void* recvbuf, auto* recvcounts, auto* rdispls, auto recvtype, Comm& comm,
                          auto form) {
  UnequalBlocks input{send_blocks};
  UnequalBlocks output{receive_blocks};
  input.set(sendbuf, sendcounts, sdispls, sendtype, destinations(comm));
  output.set(recvbuf, recvcounts, rdispls, recvtype, sources(comm));
  form(comm, {Collective::neighbor_alltoallv, {}, false, {input.blocks(), output.blocks()}});
}

}  // namespace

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

// The collectives that move data from all ranks to all ranks.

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
  swap_with_all(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls, recvtype,
                comm, form);
}

WEFT_MPI_COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, const void* sendbuf, const Count* sendcounts,
                    const Displacement* sdispls, const MPI_Datatype* sendtypes, void* recvbuf,
                    const Count* recvcounts, const Displacement* rdispls,
                    const MPI_Datatype* recvtypes, Comm& comm) {
  swap_with_all(sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls, recvtypes,
                comm, form);
}

// The collectives among the neighbours of a grid or a graph.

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
  swap_with_neighbours(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                       recvtype, comm, form);
}

WEFT_MPI_COLLECTIVE(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, const void* sendbuf,
                    const Count* sendcounts, const MPI_Aint* sdispls, const MPI_Datatype* sendtypes,
                    void* recvbuf, const Count* recvcounts, const MPI_Aint* rdispls,
                    const MPI_Datatype* recvtypes, Comm& comm) {
  swap_with_neighbours(sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls,
                       recvtypes, comm, form);
}

}  // namespace weft::mpi

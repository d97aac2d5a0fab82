// The collectives that apply an operator.
#include <boost/container/small_vector.hpp>

#include "mpi/collective.hpp"
#include "mpi/operator.hpp"

namespace weft::mpi {
namespace {

/// How many items each buffer has on this rank: none where it is not significant.
struct Counts {
  MPI_Count input;
  MPI_Count output;
};

[[gnu::always_inline]] inline impl::Operands operands_of(const void* sendbuf, void* recvbuf,
                                                         Counts counts, MPI_Datatype datatype,
                                                         MPI_Op op) {
  const impl::Reduction reduction = reduction_of(op, datatype);
  const impl::View input = checked_view(sendbuf, counts.input, *reduction.type(), "sendbuf");
  const impl::View output = checked_view(recvbuf, counts.output, *reduction.type(), "recvbuf");
  if (counts.input != 0) refuse_alias(sendbuf, recvbuf, output.size);
  return {{input, {}}, {output, {}}, reduction};
}

MPI_Count checked_sum(MPI_Count total, MPI_Count more) {
  if (__builtin_add_overflow(total, not_negative(more, "an entry of recvcounts"), &total)) {
    fail(MPI_ERR_COUNT, "with an entry of {}, the sum of recvcounts overflows 63 bits", more);
  }
  return total;
}

}  // namespace

WEFT_MPI_COLLECTIVE(MPI_Reduce, MPI_Ireduce, const void* sendbuf, void* recvbuf, Count count,
                    MPI_Datatype datatype, MPI_Op op, int root, Comm& comm) {
  const Roles roles{comm, root};
  const bool in_place = roles.is_in_place(sendbuf);
  if (!roles.is_root && !roles.is_member) return form(comm, {Collective::reduce, roles.root});
  const Counts counts{roles.is_member && !in_place ? count : 0, roles.is_root ? count : 0};
  form(comm, {Collective::reduce, roles.root, in_place,
              operands_of(sendbuf, recvbuf, counts, datatype, op)});
}

WEFT_MPI_COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, const void* sendbuf, void* recvbuf, Count count,
                    MPI_Datatype datatype, MPI_Op op, Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  const Counts counts{in_place ? 0 : count, count};
  form(comm,
       {Collective::allreduce, {}, in_place, operands_of(sendbuf, recvbuf, counts, datatype, op)});
}

WEFT_MPI_COLLECTIVE(MPI_Scan, MPI_Iscan, const void* sendbuf, void* recvbuf, Count count,
                    MPI_Datatype datatype, MPI_Op op, Comm& comm) {
  comm.require_intra();
  const bool in_place = sendbuf == MPI_IN_PLACE;
  const Counts counts{in_place ? 0 : count, count};
  form(comm, {Collective::scan, {}, in_place, operands_of(sendbuf, recvbuf, counts, datatype, op)});
}

WEFT_MPI_COLLECTIVE(MPI_Exscan, MPI_Iexscan, const void* sendbuf, void* recvbuf, Count count,
                    MPI_Datatype datatype, MPI_Op op, Comm& comm) {
  comm.require_intra();
  const bool in_place = sendbuf == MPI_IN_PLACE;
  const Counts counts{in_place ? 0 : count, in_place || comm.core().rank() != 0 ? count : 0};
  form(comm,
       {Collective::exscan, {}, in_place, operands_of(sendbuf, recvbuf, counts, datatype, op)});
}

WEFT_MPI_COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, const void* sendbuf,
                    void* recvbuf, Count count, MPI_Datatype datatype, MPI_Op op, Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  equal_blocks(in_place ? recvbuf : sendbuf, count, datatype,
               {in_place ? "recvbuf" : "sendbuf", "recvcount"}, comm.core().size());
  const Counts counts{in_place ? 0 : count, count};
  form(comm, {Collective::reduce_scatter_block,
              {},
              in_place,
              operands_of(sendbuf, recvbuf, counts, datatype, op)});
}

WEFT_MPI_COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter, const void* sendbuf, void* recvbuf,
                    const Count* recvcounts, MPI_Datatype datatype, MPI_Op op, Comm& comm) {
  const bool in_place = is_in_place(sendbuf, comm);
  const Bytes item_size = committed_type(datatype).size();
  MPI_Count total = 0;
  boost::container::small_vector<Bytes, 64> shares;
  for (const Count share : array_of(recvcounts, comm.core().size(), "recvcounts")) {
    total = checked_sum(total, share);
    shares.emplace_back(share * item_size);  // if this overflows, so does the total, which fails
  }
  const Counts counts = in_place ? Counts{0, total} : Counts{total, recvcounts[comm.core().rank()]};
  form(comm, {Collective::reduce_scatter,
              {},
              in_place,
              operands_of(sendbuf, recvbuf, counts, datatype, op),
              {shares.data(), shares.size()}});
}

}  // namespace weft::mpi

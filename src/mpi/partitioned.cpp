// Partitioned communication.
#include "comm/calls/partitioned.hpp"

#include "comm/job.hpp"
#include "mpi/buffer.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {
namespace {

impl::Partitions partitions_of(const void* buf, int partitions, MPI_Count count,
                               MPI_Datatype datatype) {
  const std::size_t parts = not_negative(partitions, "partitions", MPI_ERR_ARG);
  MPI_Count total = 0;
  if (__builtin_mul_overflow(parts, not_negative(count, "count"), &total)) {
    fail(MPI_ERR_COUNT, "{} partitions with a count of {} overflow 63 bits", partitions, count);
  }
  return {view_of(buf, total, datatype), parts};
}

}  // namespace

WEFT_MPI(MPI_Psend_init, const void* buf, int partitions, MPI_Count count, MPI_Datatype datatype,
         Rank dest, Tag tag, Comm& comm, [[maybe_unused]] const Info* info, MPI_Request& request) {
  request = handle_of(impl::partitioned_send(
      comm.core(), partitions_of(buf, partitions, count, datatype), dest, tag));
}

WEFT_MPI(MPI_Precv_init, void* buf, int partitions, MPI_Count count, MPI_Datatype datatype,
         Rank source, Tag tag, Comm& comm, [[maybe_unused]] const Info* info,
         MPI_Request& request) {
  request = handle_of(impl::partitioned_receive(
      comm.core(), partitions_of(buf, partitions, count, datatype), source, tag));
}

WEFT_MPI(MPI_Pready, int partition, MPI_Request request) {
  Request{request}.with_core(
      [&](impl::Request& send) { impl::mark_ready(send, partition, partition); });
}

WEFT_MPI(MPI_Pready_range, int low, int high, MPI_Request request) {
  Request{request}.with_core([&](impl::Request& send) {
    if (low > high) fail(MPI_ERR_ARG, "partition_low is {}, above partition_high of {}", low, high);
    impl::mark_ready(send, low, high);
  });
}

WEFT_MPI(MPI_Pready_list, int length, const int* partitions, MPI_Request request) {
  Request{request}.with_core([&](impl::Request& send) {
    for (const int partition :
         array_of(partitions, not_negative(length, "length", MPI_ERR_ARG), "partitions")) {
      impl::mark_ready(send, partition, partition);
    }
  });
}

WEFT_MPI(MPI_Parrived, MPI_Request request, int partition, int& flag) {
  flag = 1;
  if (request == MPI_REQUEST_NULL) return;
  Request{request}.with_core([&](impl::Request& receive) {
    if (impl::has_arrived(receive, partition)) return;
    impl::poll();
    flag = impl::has_arrived(receive, partition);
  });
}

}  // namespace weft::mpi

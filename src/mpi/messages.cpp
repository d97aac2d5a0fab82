// Sends, receives and probes, whole or in partitions. A ready send is a standard one.
#include "comm/calls/messages.hpp"

#include "comm/calls/partitioned.hpp"
#include "comm/job.hpp"
#include "mpi/buffer.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {
namespace {

MPI_Message message_for(impl::Request& claim, Rank source) {
  if (source != no_rank) {
    return abi::handle_from<MPI_Message>(
        abi::encode(abi::Origin::core, abi::Kind::message, impl::id_of(claim)));
  }
  impl::abandon(claim);
  return MPI_MESSAGE_NO_PROC;
}

/// `MPI_MESSAGE_NO_PROC` belongs to no communicator, which a request of the core's would need.
class NoMessage final : public SpecialRequest {
 public:
  [[nodiscard]] bool is_complete() const override { return true; }
  void inspect(StatusOut status) override { status.set({.source = no_rank}); }
};

MPI_Request start_receiving(MPI_Message& message, const impl::View& data) {
  const abi::HandleBits bits = abi::bits_of(message);
  impl::Request* const claim = find_core_request(abi::Kind::message, bits);
  if (message != MPI_MESSAGE_NO_PROC) {
    if (claim == nullptr || !impl::is_claim(*claim))
      HandleSlots::refuse(abi::Kind::message, bits, "message");
    impl::receive_claimed(*claim, data);
  }
  message = MPI_MESSAGE_NULL;
  return claim != nullptr ? handle_of(claim)
                          : SpecialRequest::table.add(std::make_shared<NoMessage>());
}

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

/// Defines the blocking, nonblocking and persistent send of one mode.
#define WEFT_MPI_SENDS(name, nonblocking_name, mode)                                              \
  WEFT_MPI_COUNTED(name, const void* buf, Count count, MPI_Datatype datatype, Rank dest, Tag tag, \
                   Comm& comm) {                                                                  \
    impl::send(comm.core(), view_of(buf, count, datatype), dest, tag, mode);                      \
  }                                                                                               \
  WEFT_MPI_COUNTED(nonblocking_name, const void* buf, Count count, MPI_Datatype datatype,         \
                   Rank dest, Tag tag, Comm& comm, MPI_Request& request) {                        \
    request =                                                                                     \
        handle_of(impl::start_send(comm.core(), view_of(buf, count, datatype), dest, tag, mode)); \
  }                                                                                               \
  WEFT_MPI_COUNTED(name##_init, const void* buf, Count count, MPI_Datatype datatype, Rank dest,   \
                   Tag tag, Comm& comm, MPI_Request& request) {                                   \
    request = handle_of(                                                                          \
        impl::persistent_send(comm.core(), view_of(buf, count, datatype), dest, tag, mode));      \
  }

WEFT_MPI_SENDS(MPI_Send, MPI_Isend, impl::SendMode::standard)
WEFT_MPI_SENDS(MPI_Rsend, MPI_Irsend, impl::SendMode::standard)
WEFT_MPI_SENDS(MPI_Ssend, MPI_Issend, impl::SendMode::synchronous)

WEFT_MPI_COUNTED(MPI_Recv, void* buf, Count count, MPI_Datatype datatype, Rank source, Tag tag,
                 Comm& comm, StatusOut status) {
  const impl::View data = view_of(buf, count, datatype);
  status.fill([&](Status& found) __attribute__((always_inline)) {
    impl::receive(comm.core(), data, source, tag, found);
  });
}

WEFT_MPI_COUNTED(MPI_Irecv, void* buf, Count count, MPI_Datatype datatype, Rank source, Tag tag,
                 Comm& comm, MPI_Request& request) {
  request = handle_of(impl::start_receive(comm.core(), view_of(buf, count, datatype), source, tag));
}

WEFT_MPI_COUNTED(MPI_Recv_init, void* buf, Count count, MPI_Datatype datatype, Rank source, Tag tag,
                 Comm& comm, MPI_Request& request) {
  request =
      handle_of(impl::persistent_receive(comm.core(), view_of(buf, count, datatype), source, tag));
}

WEFT_MPI_COUNTED(MPI_Sendrecv, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
                 Rank dest, Tag sendtag, void* recvbuf, Count recvcount, MPI_Datatype recvtype,
                 Rank source, Tag recvtag, Comm& comm, StatusOut status) {
  const impl::Exchange both{view_of(sendbuf, sendcount, sendtype, send_buffer),    dest,   sendtag,
                            view_of(recvbuf, recvcount, recvtype, receive_buffer), source, recvtag};
  status.fill([&](Status& found) { impl::exchange(comm.core(), both, found); });
}

WEFT_MPI_COUNTED(MPI_Isendrecv, const void* sendbuf, Count sendcount, MPI_Datatype sendtype,
                 Rank dest, Tag sendtag, void* recvbuf, Count recvcount, MPI_Datatype recvtype,
                 Rank source, Tag recvtag, Comm& comm, MPI_Request& request) {
  const impl::Exchange both{view_of(sendbuf, sendcount, sendtype, send_buffer),    dest,   sendtag,
                            view_of(recvbuf, recvcount, recvtype, receive_buffer), source, recvtag};
  request = handle_of(impl::start_exchange(comm.core(), both));
}

WEFT_MPI_COUNTED(MPI_Sendrecv_replace, void* buf, Count count, MPI_Datatype datatype, Rank dest,
                 Tag sendtag, Rank source, Tag recvtag, Comm& comm, StatusOut status) {
  const impl::View data = view_of(buf, count, datatype);
  const impl::Exchange both{data, dest, sendtag, data, source, recvtag, /*replaces=*/true};
  status.fill([&](Status& found) { impl::exchange(comm.core(), both, found); });
}

WEFT_MPI_COUNTED(MPI_Isendrecv_replace, void* buf, Count count, MPI_Datatype datatype, Rank dest,
                 Tag sendtag, Rank source, Tag recvtag, Comm& comm, MPI_Request& request) {
  const impl::View data = view_of(buf, count, datatype);
  const impl::Exchange both{data, dest, sendtag, data, source, recvtag, /*replaces=*/true};
  request = handle_of(impl::start_exchange(comm.core(), both));
}

WEFT_MPI(MPI_Probe, Rank source, Tag tag, Comm& comm, StatusOut status) {
  status.set(impl::probe(comm.core(), source, tag));
}

WEFT_MPI(MPI_Iprobe, Rank source, Tag tag, Comm& comm, int& flag, StatusOut status) {
  const std::optional<Status> found = impl::try_probe(comm.core(), source, tag);
  flag = found.has_value();
  if (found) status.set(*found);
}

WEFT_MPI(MPI_Mprobe, Rank source, Tag tag, Comm& comm, MPI_Message& message, StatusOut status) {
  Status found;
  message = message_for(impl::claim(comm.core(), source, tag, found), source);
  status.set(found);
}

WEFT_MPI(MPI_Improbe, Rank source, Tag tag, Comm& comm, int& flag, MPI_Message& message,
         StatusOut status) {
  Status found;
  impl::Request* const claim = impl::try_claim(comm.core(), source, tag, found);
  flag = claim != nullptr;
  message = flag ? message_for(*claim, source) : MPI_MESSAGE_NULL;
  if (flag) status.set(found);
}

WEFT_MPI_COUNTED(MPI_Imrecv, void* buf, Count count, MPI_Datatype datatype, MPI_Message& message,
                 MPI_Request& request) {
  request = start_receiving(message, view_of(buf, count, datatype));
  if (impl::Request* const receive = Request{request}.core()) impl::leave_to_engine(*receive);
}

WEFT_MPI_COUNTED(MPI_Mrecv, void* buf, Count count, MPI_Datatype datatype, MPI_Message& message,
                 StatusOut status) {
  MPI_Request handle = start_receiving(message, view_of(buf, count, datatype));
  const Request request{handle};
  request.wait();
  request.finish(handle, status);
}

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
    impl::poll(impl::context_of(receive));
    flag = impl::has_arrived(receive, partition);
  });
}

}  // namespace weft::mpi

// Buffered sends, and attaching, flushing and detaching their buffers.
#include "comm/calls/messages.hpp"
#include "mpi/buffer.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {
namespace {

SendBuffer& buffer_for(Comm& comm) {
  if (comm.send_buffer.is_attached()) return comm.send_buffer;
  if (comm.session && comm.session->send_buffer.is_attached()) return comm.session->send_buffer;
  return SendBuffer::of_process();
}

void send_buffered(Comm& comm, const impl::View& data, Rank destination, Tag tag) {
  if (destination == no_rank) return impl::send(comm.core(), data, destination, tag);
  buffer_for(comm).send(comm.core(), data, destination, tag);
}

/// It is complete as soon as it is started.
class PersistentBufferedSend : public SpecialRequest {
 public:
  PersistentBufferedSend(Comm& comm, const impl::View& data, Rank destination, Tag tag)
      : communicator_{comm.core().shared_from_this()},
        data_{data},
        layout_{data.layout},
        destination_{destination},
        tag_{tag} {
    impl::abandon(*impl::persistent_send(comm.core(), data, destination, tag));  // checks them
  }

  [[nodiscard]] bool is_persistent() const override { return true; }
  [[nodiscard]] bool is_active() const override { return is_active_; }
  [[nodiscard]] bool is_complete() const override { return true; }

  void start() override {
    const std::shared_ptr<Comm> comm = Comm::of(*communicator_);
    raising_on(comm, [&] { send_buffered(*comm, data_, destination_, tag_); });
    is_active_ = true;
  }

  void finish(StatusOut status) override {
    is_active_ = false;
    inspect(status);
  }

 private:
  impl::CommunicatorPtr communicator_;
  impl::View data_;
  impl::Ref<const impl::Datatype> layout_;
  Rank destination_;
  Tag tag_;
  bool is_active_ = false;
};

class Flush : public SpecialRequest {
 public:
  Flush(SendBuffer& buffer, std::shared_ptr<void> owner)
      : buffer_{&buffer}, owner_{std::move(owner)}, sends_{buffer.sends()} {}

  [[nodiscard]] bool is_complete() const override { return buffer_->has_sent(sends_); }

 private:
  SendBuffer* buffer_;
  std::shared_ptr<void> owner_;
  std::uint64_t sends_;
};

void attach(SendBuffer& buffer, void* address, MPI_Count size) {
  if (address == MPI_BUFFER_AUTOMATIC) return buffer.attach({address, 0});
  const std::size_t bytes = not_negative(size, "size", MPI_ERR_ARG);
  if (address == nullptr && bytes != 0) fail(MPI_ERR_BUFFER, "buffer is a null pointer");
  buffer.attach({address, bytes});
}

/// With none attached it gives null and 0, which libraries rely on to save the program's buffer.
template <class Count>
void detach(SendBuffer& buffer, void* buffer_addr, Count& size) {
  not_null(buffer_addr, "buffer_addr");
  const SendBuffer::Attached old = buffer.detach().value_or(SendBuffer::Attached{});
  *static_cast<void**>(buffer_addr) = old.address;
  size = count_or_undefined<Count>(old.size);
}

}  // namespace

WEFT_MPI_COUNTED(MPI_Bsend, const void* buf, Count count, MPI_Datatype datatype, Rank dest, Tag tag,
                 Comm& comm) {
  send_buffered(comm, view_of(buf, count, datatype), dest, tag);
}

WEFT_MPI_COUNTED(MPI_Ibsend, const void* buf, Count count, MPI_Datatype datatype, Rank dest,
                 Tag tag, Comm& comm, MPI_Request& request) {
  send_buffered(comm, view_of(buf, count, datatype), dest, tag);
  request = abi::completed_request();
}

WEFT_MPI_COUNTED(MPI_Bsend_init, const void* buf, Count count, MPI_Datatype datatype, Rank dest,
                 Tag tag, Comm& comm, MPI_Request& request) {
  request = SpecialRequest::table.add(
      std::make_shared<PersistentBufferedSend>(comm, view_of(buf, count, datatype), dest, tag));
}

WEFT_MPI_COUNTED(MPI_Buffer_attach, void* buffer, Count size) {
  attach(SendBuffer::of_process(), buffer, size);
}

WEFT_MPI_COUNTED(MPI_Buffer_detach, void* buffer_addr, Count& size) {
  detach(SendBuffer::of_process(), buffer_addr, size);
}

WEFT_MPI_PLAIN(int, MPI_Buffer_flush, void) {
  return guard("MPI_Buffer_flush", [] { SendBuffer::of_process().flush(); });
}

WEFT_MPI(MPI_Buffer_iflush, MPI_Request& request) {
  request = SpecialRequest::table.add(std::make_shared<Flush>(SendBuffer::of_process(), nullptr));
}

WEFT_MPI_COUNTED(MPI_Comm_attach_buffer, Comm& comm, void* buffer, Count size) {
  attach(comm.send_buffer, buffer, size);
}

WEFT_MPI_COUNTED(MPI_Comm_detach_buffer, Comm& comm, void* buffer_addr, Count& size) {
  detach(comm.send_buffer, buffer_addr, size);
}

WEFT_MPI(MPI_Comm_flush_buffer, Comm& comm) { comm.send_buffer.flush(); }

WEFT_MPI(MPI_Comm_iflush_buffer, Comm& comm, MPI_Request& request) {
  request =
      SpecialRequest::table.add(std::make_shared<Flush>(comm.send_buffer, Comm::of(comm.core())));
}

WEFT_MPI_COUNTED(MPI_Session_attach_buffer, Session& session, void* buffer, Count size) {
  attach(session.send_buffer, buffer, size);
}

WEFT_MPI_COUNTED(MPI_Session_detach_buffer, Session& session, void* buffer_addr, Count& size) {
  detach(session.send_buffer, buffer_addr, size);
}

WEFT_MPI(MPI_Session_flush_buffer, Session& session) { session.send_buffer.flush(); }

WEFT_MPI(MPI_Session_iflush_buffer, Session& session, MPI_Request& request) {
  request = SpecialRequest::table.add(
      std::make_shared<Flush>(session.send_buffer, session.shared_from_this()));
}

}  // namespace weft::mpi

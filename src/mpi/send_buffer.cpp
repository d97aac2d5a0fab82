// Buffered sends, and attaching, flushing and detaching their buffers.
#include "mpi/send_buffer.hpp"

#include <utility>

#include "comm/calls/messages.hpp"
#include "comm/job.hpp"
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

/// With none attached it gives null and 0, which libraries rely on to save the program's buffer.
template <class Count>
void detach(SendBuffer& buffer, void* buffer_addr, Count& size) {
  not_null(buffer_addr, "buffer_addr");
  const SendBuffer::Attached old = buffer.detach().value_or(SendBuffer::Attached{});
  *static_cast<void**>(buffer_addr) = old.address;
  size = count_or_undefined<Count>(old.size);
}

}  // namespace

SendBuffer& SendBuffer::of_process() {
  static auto* const buffer = new SendBuffer;
  return *buffer;
}

void SendBuffer::attach(void* address, MPI_Count size) {
  const auto bytes = address == MPI_BUFFER_AUTOMATIC ? 0 : not_negative(size, "size", MPI_ERR_ARG);
  if (address == nullptr && bytes != 0) fail(MPI_ERR_BUFFER, "buffer is a null pointer");
  const std::lock_guard lock{mutex_};
  if (attached_) fail(MPI_ERR_BUFFER, "a buffer of {} bytes is attached already", attached_->size);
  attached_ = {address, bytes};
}

std::optional<SendBuffer::Attached> SendBuffer::detach() {
  flush();
  const std::lock_guard lock{mutex_};
  return std::exchange(attached_, std::nullopt);
}

bool SendBuffer::is_attached() {
  const std::lock_guard lock{mutex_};
  return attached_.has_value();
}

bool SendBuffer::has_room(std::size_t bytes) const {
  return attached_ && (attached_->address == MPI_BUFFER_AUTOMATIC ||
                       bytes_in_flight_ + bytes <= attached_->size);
}

bool SendBuffer::try_reclaim(const Message& message) {
  if (!impl::is_complete(*message.request)) return false;
  impl::abandon(*message.request);
  bytes_in_flight_ -= message.size;
  return true;
}

void SendBuffer::reclaim_oldest() {
  while (!in_flight_.empty() && try_reclaim(in_flight_.front())) in_flight_.pop();
}

void SendBuffer::reclaim() {
  for (std::size_t turns = in_flight_.size(); turns > 0; --turns) {
    Message message = in_flight_.pop();
    if (!try_reclaim(message)) in_flight_.push(std::move(message));
  }
  // Looking again only when the list has doubled keeps a long run of sends linear.
  reclaim_at_ = 2 * in_flight_.size();
}

void SendBuffer::send(impl::Communicator& communicator, const impl::View& data, Rank destination,
                      Tag tag) {
  std::unique_lock lock{mutex_};
  if (!has_room(data.size) || in_flight_.size() >= reclaim_at_) {
    lock.unlock();
    impl::poll();
    lock.lock();
    reclaim_oldest();
    if (!has_room(data.size) || in_flight_.size() >= reclaim_at_) reclaim();
  }
  if (!attached_) fail(MPI_ERR_BUFFER, "no buffer is attached for buffered sends");
  if (!has_room(data.size)) {
    fail(MPI_ERR_BUFFER, "the message has {} bytes, but {} of the attached buffer's {} are free",
         data.size, attached_->size - bytes_in_flight_, attached_->size);
  }
  auto copy = std::make_unique_for_overwrite<std::byte[]>(data.size);
  const impl::View packed = impl::View::of(copy.get(), data.size);
  impl::copy(packed, data);
  if (impl::Request* const request = impl::start_send(communicator, packed, destination, tag)) {
    in_flight_.push({sends_++, data.size, std::move(copy), request});
    bytes_in_flight_ += data.size;
  }
}

std::uint64_t SendBuffer::sends() {
  const std::lock_guard lock{mutex_};
  return sends_;
}

bool SendBuffer::has_sent(std::uint64_t sends) {
  const std::lock_guard lock{mutex_};
  reclaim_oldest();
  return in_flight_.empty() || in_flight_.front().ordinal >= sends;
}

void SendBuffer::flush() {
  impl::wait_until([this, so_far = sends()] { return has_sent(so_far); });
}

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
  SendBuffer::of_process().attach(buffer, size);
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

/// Defines the functions on the buffer of one class of object. `owner` keeps that object alive.
// NOLINTBEGIN(bugprone-macro-parentheses): `Object` and `object` declare a parameter
#define WEFT_MPI_BUFFER(Object, object, owner)                                                     \
  WEFT_MPI_COUNTED(MPI_##Object##_attach_buffer, Object& object, void* buffer, Count size) {       \
    object.send_buffer.attach(buffer, size);                                                       \
  }                                                                                                \
  WEFT_MPI_COUNTED(MPI_##Object##_detach_buffer, Object& object, void* buffer_addr, Count& size) { \
    detach(object.send_buffer, buffer_addr, size);                                                 \
  }                                                                                                \
  WEFT_MPI(MPI_##Object##_flush_buffer, Object& object) { object.send_buffer.flush(); }            \
  WEFT_MPI(MPI_##Object##_iflush_buffer, Object& object, MPI_Request& request) {                   \
    request = SpecialRequest::table.add(std::make_shared<Flush>(object.send_buffer, owner));       \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_MPI_BUFFER(Comm, comm, Comm::of(comm.core()))
WEFT_MPI_BUFFER(Session, session, session.shared_from_this())

}  // namespace weft::mpi

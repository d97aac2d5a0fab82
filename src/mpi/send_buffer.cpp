#include "mpi/send_buffer.hpp"

#include <utility>

#include "comm/calls/messages.hpp"
#include "comm/job.hpp"
#include "mpi/failure.hpp"

namespace weft::mpi {

SendBuffer& SendBuffer::of_process() {
  static auto* const buffer = new SendBuffer;
  return *buffer;
}

void SendBuffer::attach(Attached buffer) {
  const std::lock_guard lock{mutex_};
  if (attached_) fail(MPI_ERR_BUFFER, "a buffer of {} bytes is attached already", attached_->size);
  attached_ = buffer;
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

void SendBuffer::reclaim() {
  std::erase_if(in_flight_, [&](const Message& message) {
    if (!impl::is_complete(*message.request)) return false;
    impl::abandon(*message.request);
    bytes_in_flight_ -= message.size;
    return true;
  });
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
    reclaim();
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
    in_flight_.push_back({sends_++, data.size, std::move(copy), request});
    bytes_in_flight_ += data.size;
  }
}

std::uint64_t SendBuffer::sends() {
  const std::lock_guard lock{mutex_};
  return sends_;
}

bool SendBuffer::has_sent(std::uint64_t sends) {
  const std::lock_guard lock{mutex_};
  if (!in_flight_.empty() && impl::is_complete(*in_flight_.front().request)) reclaim();
  return in_flight_.empty() || in_flight_.front().ordinal >= sends;
}

void SendBuffer::flush() {
  impl::wait_until([this, so_far = sends()] { return has_sent(so_far); });
}

}  // namespace weft::mpi

// The room for buffered sends.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "base/queue.hpp"
#include "comm/calls/requests.hpp"
#include "data/view.hpp"
#include "mpi/failure.hpp"

namespace weft::mpi {

/// The attached size bounds the bytes in flight, but the copies are on the heap, so that neither
/// fragmentation nor headers make a send fail.
class SendBuffer {
 public:
  struct Attached {
    void* address = nullptr;
    std::size_t size = 0;
  };

  /// The buffer of sends for which neither the communicator nor its session has one.
  static SendBuffer& of_process();

  /// The address may be MPI_BUFFER_AUTOMATIC, for no bound.
  void attach(void* address, MPI_Count size);
  /// Flushes first. Gives nothing if none is attached.
  std::optional<Attached> detach();
  [[nodiscard]] bool is_attached();

  void send(impl::Communicator& communicator, const impl::View& data, Rank destination, Tag tag);

  /// How many sends there have been, and whether so many of the first are out of the buffer.
  [[nodiscard]] std::uint64_t sends();
  [[nodiscard]] bool has_sent(std::uint64_t sends);
  void flush();

 private:
  struct Message {
    std::uint64_t ordinal;
    std::size_t size;
    std::unique_ptr<std::byte[]> copy;
    impl::Request* request;
  };

  [[nodiscard]] bool has_room(std::size_t bytes) const;
  bool try_reclaim(const Message& message);
  void reclaim_oldest();
  void reclaim();

  std::mutex mutex_;
  std::optional<Attached> attached_;
  impl::Queue<Message> in_flight_;
  std::size_t bytes_in_flight_ = 0;
  std::size_t reclaim_at_ = 0;
  std::uint64_t sends_ = 0;
};

}  // namespace weft::mpi

// Carries a window's batches and replies as messages of its own communicator. One receive always
// stands, and a task runs only when there is something to read, so an idle window slows no poll.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "base/pool.hpp"
#include "comm/communicator.hpp"
#include "p2p/request.hpp"
#include "window/commands.hpp"

namespace weft::impl::window {

class BatchTransport;

/// A message that is being written, or is on its way.
class Batch final : public RequestObserver {
 public:
  enum class Kind : std::uint8_t { batch, reply };

  explicit Batch(BatchTransport& transport) : transport_{transport} {}

  [[nodiscard]] std::size_t room() const { return longest_batch - size_; }
  [[nodiscard]] std::byte* end() const { return bytes_.get() + size_; }
  /// Appends `size` bytes to the message, and gives their place.
  std::byte* extend(std::size_t size) {
    std::byte* const place = end();
    std::memset(place + size, 0, padded(size) - size);
    size_ += padded(size);
    return place;
  }
  template <class T>
  T& append(const T& value) {
    return *new (extend(sizeof value)) T{value};
  }

 private:
  friend BatchTransport;

  void on_complete(const Request& send) override;

  BatchTransport& transport_;
  std::unique_ptr<std::byte[]> bytes_ = std::make_unique_for_overwrite<std::byte[]>(longest_batch);
  std::size_t size_ = 0;
};

/// All functions need the context entered, but for `is_quiet`.
class BatchTransport final : Task, RequestObserver {
 public:
  class Reader {
   public:
    /// The messages of one rank come in the order in which it sent them.
    virtual void on_message(Rank from, Batch::Kind kind, std::span<const std::byte> message) = 0;
    /// Called after some messages. Says whether it has to be called again at every poll.
    virtual bool on_turn() = 0;

   protected:
    ~Reader() = default;
  };

  BatchTransport(Communicator& communicator, Reader& reader);
  /// Only when `is_quiet`, and no more messages will come.
  ~BatchTransport() override;
  BatchTransport(const BatchTransport&) = delete;
  BatchTransport& operator=(const BatchTransport&) = delete;

  Batch& new_batch();
  void send(Rank to, Batch::Kind kind, Batch& message);
  [[nodiscard]] bool is_quiet() const;

 private:
  friend Batch;

  void listen();
  void read_message();
  void on_complete(const Request& receive) override;
  void start() override {}
  Advance advance(Status& status) override;
  void dispose() override {}

  Communicator& communicator_;
  Reader& reader_;
  Pool<Batch> batches_;
  std::atomic<std::size_t> leaving_ = 0;
  Batch inbox_{*this};
  /// Null while a message waits to be read.
  Request* receive_ = nullptr;
  Status received_;
  /// Runs this object as its task.
  Request& turn_;
};

}  // namespace weft::impl::window

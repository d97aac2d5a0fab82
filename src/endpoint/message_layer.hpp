// Active messages of any length, for handlers that come and go, such as those of windows.
//
// A message is its handler's id and then plain values, each padded to 8 bytes. It travels in the
// bulk lane, in packets whose id is its length and whose value is their offset.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <unordered_map>

#include "base/pool.hpp"
#include "endpoint/endpoint_table.hpp"

namespace weft::impl {

using HandlerId = std::uint64_t;
/// One that no other process makes, but for a chance of 2^-64, and that is never used again.
HandlerId new_handler_id();

constexpr std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }

/// Its parts stay in place as long as it does not grow beyond what was reserved.
class Message {
 public:
  static constexpr std::size_t longest = 128 << 20;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::byte* end() const { return bytes_.get() + size_; }
  void reserve(std::size_t capacity);

  /// Appends `size` bytes for the caller to write, and gives their place.
  std::byte* extend(std::size_t size) {
    if (size_ + padded(size) > capacity_) reserve(2 * size_ + padded(size));
    std::byte* const place = end();
    std::fill(place + size, place + padded(size), std::byte{});
    size_ += padded(size);
    return place;
  }
  void append_bytes(const View& data) { copy(View::of(extend(data.size), data.size), data); }
  template <class T>
  T& append(const T& value) {
    return *new (extend(sizeof value)) T{value};
  }

 private:
  friend class MessageLayer;

  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Takes the parts of a message in order, and never reads past its end.
class MessageReader {
 public:
  explicit MessageReader(std::span<const std::byte> message) : rest_{message} {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

  /// Null if there are not so many.
  template <class T>
  const T* take(std::size_t count = 1) {
    if (count > rest_.size() || padded(count * sizeof(T)) > rest_.size()) return nullptr;
    const std::byte* const first = rest_.data();
    rest_ = rest_.subspan(padded(count * sizeof(T)));
    return reinterpret_cast<const T*>(first);
  }

 private:
  std::span<const std::byte> rest_;
};

class MessageHandler {
 public:
  /// Called at the end of a poll, in the order in which that process sent its messages.
  virtual void on_message(Process from, MessageReader message) = 0;

 protected:
  ~MessageHandler() = default;
};

class MessageLayer final : public Protocol, DeferredWork, FailureListener {
  struct GiveBack {
    MessageLayer* layer;
    void operator()(Message* message) const;
  };

 public:
  using Draft = std::unique_ptr<Message, GiveBack>;

  explicit MessageLayer(EndpointTable& endpoints);

  /// A message for an id that is not open is dropped.
  void open(HandlerId id, MessageHandler& handler) { handlers_[id] = &handler; }
  void close(HandlerId id) { handlers_.erase(id); }

  [[nodiscard]] Draft new_message(HandlerId handler);
  /// To a failed peer, the message is dropped.
  void send(Process to, Draft message);
  /// Whether a message needs further polls to leave. Any thread may ask.
  [[nodiscard]] bool is_sending() const { return leaving_.load(std::memory_order_relaxed) != 0; }

 private:
  struct Arrival final : PeerState {
    static constexpr ProtocolId protocol = ProtocolId::messages;

    [[nodiscard]] bool continues(const Header& header) const;

    /// Null between two messages.
    Message* message = nullptr;
    std::size_t length = 0;
  };

  bool admits(Endpoint& from, const Header& header, Payload payload) override;
  View place_for(Endpoint& from, const Header& header) override;
  void on_packet(Endpoint& from, const Header& header, Payload payload);
  void on_sent(std::uint64_t message, bool succeeded);
  void run_deferred() override;
  void on_peer_failed(Process peer, const std::exception_ptr& error) override;

  EndpointTable& endpoints_;
  Pool<Message> messages_;
  std::unordered_map<HandlerId, MessageHandler*> handlers_;
  Queue<std::pair<Process, Message*>> arrived_;
  std::atomic<std::size_t> leaving_ = 0;
};

}  // namespace weft::impl

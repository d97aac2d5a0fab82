// Active messages that ask another process for something, and their acks. Every request gets a
// final ack, even one without a handler. All of it needs the home context entered.
#pragma once

#include <exception>
#include <unordered_map>

#include "base/error.hpp"
#include "endpoint/message_layer.hpp"
#include "endpoint/transfer.hpp"

namespace weft::impl::lending {

using Reference = std::uint64_t;

struct ReturnAddress {
  Process process{};
  Reference reference = 0;
};

struct Ack {
  /// The buffers that the request lent are no longer needed. Set once, by the final ack at the
  /// latest.
  bool frees_buffers = true;
  bool is_final = true;
  Route route{};
  /// Null or an `Error`.
  std::exception_ptr error;
  /// In a batch, the message that it is about.
  std::uint32_t index = whole_request;
  /// What the handler has returned, unless there is an error. It lasts for `on_ack`.
  std::span<const std::byte> result;

  static constexpr std::uint32_t whole_request = ~0U;
};

class RequestHandler {
 public:
  /// If it throws an `Error`, that is the request's final ack.
  virtual void on_message(const ReturnAddress& sender, MessageReader message) = 0;

 protected:
  ~RequestHandler() = default;
};

class AckHandler {
 public:
  virtual void on_ack(const Ack& ack) = 0;

 protected:
  ~AckHandler() = default;
};

/// The next values of a request. Fails rather than read past its end.
template <class T>
std::span<const T> take_from(MessageReader& message, std::size_t count = 1) {
  const T* const first = message.take<T>(count);
  if (first == nullptr) fail(Errc::internal, "a message between ranks is cut short");
  return {first, count};
}

class Rpc final : MessageHandler, FailureListener, DeferredWork {
 public:
  /// The process takes requests from the first call on.
  static Rpc& get();

  void open(HandlerId id, RequestHandler& handler) { handlers_[id] = &handler; }
  void close(HandlerId id) { handlers_.erase(id); }

  /// `parts` follow each other, each padded. `sender` must stay until its final ack, which never
  /// comes within this call.
  void send(Process to, HandlerId handler, std::initializer_list<View> parts, AckHandler& sender);
  void answer(const ReturnAddress& to, const Ack& ack);

 private:
  struct Sent {
    Process to;
    AckHandler* sender;
  };

  Rpc() = default;
  void on_message(Process from, MessageReader message) override;
  void on_peer_failed(Process /*peer*/, const std::exception_ptr& /*error*/) override {
    run_deferred();
  }
  /// Fails the requests to failed peers.
  void run_deferred() override;
  void deliver(Reference reference, const Ack& ack);

  std::unordered_map<HandlerId, RequestHandler*> handlers_;
  std::unordered_map<Reference, Sent> awaited_;
  Reference last_reference_ = 0;
};

}  // namespace weft::impl::lending

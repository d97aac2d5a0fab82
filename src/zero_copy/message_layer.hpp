// Active messages that ask another process for something, and their acks. Every request gets a
// final ack, even one without a handler. All of it needs the home context entered.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <unordered_map>

#include "progress/progress_reference.hpp"
#include "rma/access.hpp"
#include "zero_copy/serialization.hpp"

namespace weft::impl::lending {

using HandlerKey = std::uint64_t;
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
  rma::Route route{};
  /// Null or an `Error`.
  std::exception_ptr error;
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

class MessageLayer final : rma::MessageHandler, rma::Observer, FailureListener {
 public:
  /// The process takes messages from the first call on.
  static MessageLayer& get();

  void open(HandlerKey key, RequestHandler& handler) { handlers_[key] = &handler; }
  void close(HandlerKey key) { handlers_.erase(key); }

  /// Whether the destination is known to have a message layer. Asking costs a packet.
  enum class Addressee : bool { known, doubtful };
  /// `sender` must stay until its final ack, which never comes within this call.
  void send(Process to, HandlerKey handler_key, std::span<const std::byte> text, AckHandler& sender,
            Addressee addressee = Addressee::known);
  void answer(const ReturnAddress& to, const Ack& ack);

 private:
  struct Sent {
    Process to;
    AckHandler* sender;
  };

  MessageLayer() = default;

  void dispatch(Process to, const MessageWriter& message, std::uint32_t label, rma::Until until);
  void on_ended(const rma::Ended& ended) override;
  void on_message(Process from, std::span<const std::byte> bytes) override;
  void on_peer_failed(Process process, const std::exception_ptr& error) override;
  void deliver(Reference reference, const Ack& ack);

  std::unordered_map<HandlerKey, RequestHandler*> handlers_;
  std::unordered_map<Reference, Sent> awaited_;
  /// By label, the requests to doubtful addressees that have not been confirmed.
  std::unordered_map<std::uint32_t, Reference> unconfirmed_;
  Reference last_reference_ = 0;
  /// Messages that need further polls to leave, and what keeps those polls coming.
  std::size_t leaving_ = 0;
  std::optional<ProgressReference> progress_reference_;
};

}  // namespace weft::impl::lending

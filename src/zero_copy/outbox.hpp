// The messages that lend nothing, on their way to one rank. One goes at once if no batch is in
// flight. Those that follow wait until that batch has been handled, or until they fill one of their
// own. All of it needs the home context entered.
#pragma once

#include <vector>

#include "comm/calls/requests.hpp"
#include "zero_copy/rendezvous_request.hpp"

namespace weft::impl::lending {

class Dispatcher;
class Outbox;

/// A message in a batch. Its arguments follow it, padded.
struct BatchEntry {
  detail::ActionType type;
  std::uint32_t argument_bytes = 0;
  /// It gets an ack of its own, as soon as its handler has returned. Others do only if they fail.
  std::uint64_t is_awaited = 0;
};

class Batch final : public AckHandler {
 public:
  void open(Outbox& outbox) { outbox_ = &outbox; }
  void add(const detail::Invocation& invocation, Request* request);
  [[nodiscard]] std::size_t size() const { return rts_.arguments.size(); }
  void send(Process to, const Dispatcher& dispatcher);
  /// Its part of the dispatcher's backlog.
  [[nodiscard]] std::size_t weight() const { return size() + awaited_.size() * sizeof(Request); }
  void clear();

 private:
  struct Awaited {
    std::uint32_t index;
    Request* request;
    detail::ResultSink sink;
  };

  void on_ack(const Ack& ack) override;
  void end_next(const Ack& ack);

  Outbox* outbox_ = nullptr;
  RendezvousRequest rts_;
  std::uint32_t messages_ = 0;
  std::vector<Awaited> awaited_;
  std::size_t ended_ = 0;
};

class Outbox {
 public:
  Outbox(Dispatcher& dispatcher, Process target) : dispatcher_{dispatcher}, target_{target} {}

  /// Returns null if the message is detached.
  Request* add(const detail::Invocation& invocation, bool is_detached);
  /// Sends what is waiting, so that a message of another kind may follow it.
  void flush();

 private:
  friend Batch;

  void on_handled(Batch& batch);

  Dispatcher& dispatcher_;
  Process target_;
  Batch* waiting_ = nullptr;
  std::size_t in_flight_ = 0;
};

}  // namespace weft::impl::lending

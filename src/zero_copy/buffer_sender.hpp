// The sender of a `RendezvousRequest`: the rank that invokes, or one that passes a broadcast on. It
// keeps the buffers exposed and counts the acks. All of it needs the home context entered.
#pragma once

#include <span>
#include <vector>

#include "rma/access.hpp"
#include "zero_copy/rendezvous_request.hpp"
#include "zero_copy/rpc.hpp"

namespace weft::impl::lending {

class BufferSender : AckHandler {
 public:
  BufferSender(const BufferSender&) = delete;
  BufferSender& operator=(const BufferSender&) = delete;

 protected:
  BufferSender() = default;
  ~BufferSender() = default;

  /// Sends the RTS, with `exposures` as its buffers, to at least one process.
  void send_rts(RendezvousRequest& rts, std::span<const Process> receivers, HandlerId handler) {
    rts.buffers.clear();
    for (const rma::Exposed& exposed : exposures) {
      rts.buffers.push_back(exposed.descriptor().limited_to(rma::Permission::read));
    }
    pulling_ = unfinished_ = receivers.size();
    for (const Process receiver : receivers) rts.send(receiver, handler, *this);
  }

  [[nodiscard]] bool awaits_acks() const { return unfinished_ != 0; }
  void note_failure(const std::exception_ptr& error) {
    if (!first_error) first_error = error;
  }

  /// The exposures have been withdrawn.
  virtual void on_freed() = 0;
  /// Comes after `on_freed`, and may destroy this object.
  virtual void on_all_handled() = 0;

  std::vector<rma::Exposed> exposures;
  std::exception_ptr first_error;
  detail::ResultSink sink;

 private:
  void on_ack(const Ack& ack) final {
    note_failure(ack.error);
    if (sink.object && ack.is_final && !ack.error) sink.take(sink.object.get(), ack.result);
    if (ack.frees_buffers && --pulling_ == 0) {
      exposures.clear();
      on_freed();
    }
    if (ack.is_final && --unfinished_ == 0) on_all_handled();
  }

  std::size_t pulling_ = 0;
  std::size_t unfinished_ = 0;
};

}  // namespace weft::impl::lending

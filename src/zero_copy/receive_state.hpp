// A message at a rank that is to handle it. Its stages, each of which may be skipped:
//
//   post hook, pull, ack to the sender, let the children pull, handler, final ack
//
// A broadcast that fails here still goes on to this rank's children. A batch lends nothing, so all
// its hooks and handlers run in one go. All of it needs the home context entered.
#pragma once

#include <list>

#include "comm/memory_pool.hpp"
#include "zero_copy/buffer_sender.hpp"
#include "zero_copy/callback_queue.hpp"

namespace weft::impl::lending {

class Dispatcher;

class ReceiveState final : public BufferSender, rma::Observer {
 public:
  ReceiveState(Dispatcher& dispatcher, const ReturnAddress& sender, RendezvousRequest rts);

  [[nodiscard]] const RendezvousRequest::Head& head() const { return rts_.head; }
  /// The earlier messages of its line have been handled.
  void begin();
  /// For a broadcast at its root: the other ranks are done with what was lent.
  void on_root_freed();

  /// Its place in the dispatcher's list.
  std::list<ReceiveState>::iterator position;

 private:
  using Hook = detail::Callable<void(const detail::Delivered&)>;

  void queue(CallbackQueue::QueuedCallback callback);
  /// Has the hook or the handler run with no context held, and then `next`.
  void run_users_code(const char* role, const Hook* code, void (ReceiveState::*next)());
  // These three need no context held. An exception that they give is the message's failure.
  std::exception_ptr call(const char* role, const Hook& code, std::uint32_t action,
                          std::span<const std::byte> arguments);
  void handle_batch();
  std::exception_ptr handle_entry(const detail::ActionType& type,
                                  std::span<const std::byte> arguments);
  void pull();
  void prepare_landings();
  void expose_landings();
  /// Makes `error` the cause of this rank's failure.
  void blame_pull(const std::exception_ptr& error);
  void on_ended(const rma::Ended& ended) override;
  void after_pull();
  void on_freed() override;
  void after_handler();
  void on_all_handled() override;
  void release_landings();

  Dispatcher& dispatcher_;
  ReturnAddress sender_;
  RendezvousRequest rts_;
  std::vector<Process> children_;
  const detail::Handlers* handlers_ = nullptr;
  std::vector<detail::Landing> landings_;
  std::vector<std::byte> result_;
  std::size_t pulls_ = 0;
  /// Why this rank's handler will not run, or how it failed.
  std::exception_ptr own_error_;
  bool lacks_data_ = false;
  bool awaits_root_ = false;
  bool is_handled_ = false;
};

}  // namespace weft::impl::lending

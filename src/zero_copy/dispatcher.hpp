// One rank's end of active messages among the ranks of a communicator.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/pool.hpp"
#include "progress/progress_reference.hpp"
#include "zero_copy/callback_queue.hpp"
#include "zero_copy/outbox.hpp"
#include "zero_copy/receive_state.hpp"
#include "zero_copy/send_state.hpp"

namespace weft::impl::lending {

class Dispatcher final : RequestHandler {
 public:
  /// The `RendezvousRequest` has to stay within `Message::longest`.
  static constexpr std::size_t most_buffers = 1'000'000;

  // No context may be held in these.
  /// Collective.
  Dispatcher(Communicator& parent, CallbackPlace place);
  ~Dispatcher();
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  /// For the end of the job, which would cut the dispatchers' messages off.
  static void close_all();
  /// Throws if this thread is in a handler and the request is an active message under way, whose
  /// own handler could be queued behind that one.
  static void refuse_wait_in_handler(const Request& request) {
    if (request.kind == Request::Kind::active_message) refuse_if_in_handler(request);
  }

  void add(const detail::Handlers& handlers);
  /// Returns null if the message is detached.
  Request* send(const detail::Invocation& invocation, SendState::OnFree on_free, bool is_detached);
  /// Waits until the backlog is short enough, unless this thread may be needed to shorten one.
  void throttle();
  /// Collective. Throws the first failure of a detached message since the last call.
  void drain();

  // For `SendState`, `Outbox` and `ReceiveState`.
  [[nodiscard]] const Communicator& ranks() const { return *ranks_; }
  [[nodiscard]] HandlerId key() const { return key_; }
  [[nodiscard]] bool is_closing() const { return is_closing_; }
  /// The rest need the home context entered.
  CallbackQueue& callbacks() { return callbacks_; }
  Pool<Batch>& batches() { return batches_; }
  void add_to_backlog(std::size_t bytes) { backlog_.set(backlog_.get() + bytes); }
  void take_from_backlog(std::size_t bytes) { backlog_.set(backlog_.get() - bytes); }
  /// Fails if there are none, or if they are of another type.
  [[nodiscard]] const detail::Handlers& handlers_for(const detail::ActionType& sent) const;
  /// The processes that pull a broadcast of `root` from this rank.
  [[nodiscard]] std::vector<Process> children_under(Rank root) const;
  void note_detached_failure(const std::exception_ptr& error);
  /// Lets the next message of the same line begin.
  void end_turn(const ReceiveState& receive);
  /// All receivers have pulled this rank's message `number`.
  void release_own_handler(std::uint64_t number);
  void retire(SendState& sent) {
    take_from_backlog(sent.weight);
    sends_.erase(sent.position);
  }
  void retire(ReceiveState& receive) { receives_.erase(receive.position); }

 private:
  /// A sender's broadcasts take another way than its other messages, so they queue apart.
  using LineKey = std::pair<int, bool>;
  static LineKey line_of(const ReceiveState& receive) {
    return {receive.head().origin, receive.head().kind == RendezvousRequest::Kind::broadcast};
  }

  static void refuse_if_in_handler(const Request& message);
  /// Fails what has come and not been handled, and waits for what this rank has sent.
  void close();
  void on_message(const ReturnAddress& sender, MessageReader message) override;
  /// Waits, and runs this dispatcher's callbacks meanwhile if no other thread has to.
  void work_until(Condition done);
  std::uint64_t count_all_sent();
  Outbox& outbox_for(Rank target);

  CommunicatorPtr ranks_;
  HandlerId key_;
  CallbackQueue callbacks_;
  std::atomic<bool> is_closing_ = false;
  std::unordered_map<std::uint32_t, detail::Handlers> handlers_;
  std::list<SendState> sends_;
  std::unordered_map<int, Outbox> outboxes_;
  Pool<Batch> batches_;
  /// About as much memory as this rank's messages take until they have been handled.
  Relaxed<std::size_t> backlog_;
  /// So a sender may wait for them without the program's help.
  bool are_all_handlers_on_engines_ = false;
  std::list<ReceiveState> receives_;
  /// Only the first receive of each line has begun.
  std::map<LineKey, Queue<ReceiveState*>> lines_;
  std::uint64_t sent_ = 0;
  std::exception_ptr detached_failure_;
  /// Held until the dispatcher has been closed.
  std::optional<ProgressReference> progress_reference_;
};

}  // namespace weft::impl::lending

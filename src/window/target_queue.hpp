// An origin's unfinished work with one target that it does not map, or whose node it is not on.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

#include "base/queue.hpp"
#include "comm/communicator.hpp"
#include "rma/operation.hpp"
#include "window/commands.hpp"

namespace weft::impl::window {

/// How far operations have to come.
enum class FlushScope : bool {
  local,   ///< their buffers are free, and their results are there
  remote,  ///< they have taken effect at the target
};

/// An empty batch or reply, whose parts will stay in place.
MessageLayer::Draft new_batch(Context& context, HandlerId handler, BatchKind kind);

class TargetQueue final : rma::Observer {
 public:
  /// Counts of batches and of transfers, each from the first.
  struct Mark {
    std::uint64_t batches = 0;
    std::uint64_t transfers = 0;
  };
  enum class Cutting : bool { allowed, forbidden };

  TargetQueue(Communicator& communicator, HandlerId handler, Rank target)
      : communicator_{communicator}, handler_{handler}, target_{target} {}

  // Any thread may ask these.
  [[nodiscard]] Rank target() const { return target_; }
  [[nodiscard]] bool has_passed(Mark mark) const {
    return answered_ >= mark.batches && ended_ >= mark.transfers;
  }
  [[nodiscard]] std::uint64_t transfers_in_flight() const { return started_ - ended_; }
  /// Whether more may be started. Waiting for this bounds the memory that a flood takes.
  [[nodiscard]] bool has_room() const;

  // The rest need the context entered. A request, if given, ends with the operation's local part.

  /// Puts or gets at an address in a process of this node, if that can be done without packets.
  bool try_copy(const Operation& operation, RemoteAddress there, Request* request);
  /// Puts or gets through `rma::Access`.
  void transfer(const Operation& operation, const rma::Descriptor& there, Request* request);
  /// Adds a command for `there` from packed byte `done` on, and says how many bytes it covers. That
  /// is 0 only if cutting is forbidden and the rest does not fit.
  std::size_t add(const Operation& operation, const View& there, std::size_t done, Cutting cutting,
                  Request* request);
  /// Sends the notice at once, behind all commands so far.
  void notify(Verb notice, LockKind lock = {});
  /// Sends the open batch, if there is one.
  void dispatch();
  /// Stands for all that has been started and dispatched.
  [[nodiscard]] Mark mark(FlushScope scope) const {
    return {scope == FlushScope::remote ? sent_.load() : last_with_results_, started_};
  }
  /// The first refusal since the last call that no request has reported.
  std::exception_ptr take_error() { return std::exchange(error_, nullptr); }
  [[nodiscard]] bool has_error() const { return error_ != nullptr; }

  void on_reply(MessageReader reader);
  /// Fails all batches that have been sent, if the target has been lost.
  void fail_if_lost();

  // What the target has told this rank.
  std::atomic<bool> is_granted = false;
  std::atomic<std::uint64_t> posts = 0;

 private:
  /// A user's buffer that is in use.
  struct Pending {
    View buffer;
    Ref<const Datatype> layout;
    Request* request = nullptr;
    /// Of a result: the number of its batch.
    std::uint64_t batch = 0;
    bool has_ended = false;
  };

  Message& open_batch();
  ListedRuns list_what_fits(const Operation& operation, const View& rest);
  void write_command(const Operation& piece, ListedRuns listed, Request* request);
  Outcome take_result(MessageReader& reply, const View& buffer);
  [[nodiscard]] std::exception_ptr error_for(const Outcome& outcome) const;
  void end(Request* request, const std::exception_ptr& error);
  void on_copied(std::uint64_t label, bool succeeded);
  void on_ended(const rma::Ended& ended) override;

  Communicator& communicator_;
  HandlerId handler_;
  Rank target_;

  /// Null while there is no open batch.
  MessageLayer::Draft batch_;
  bool has_commands_ = false;
  std::size_t reply_room_ = 0;
  std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<std::uint64_t> answered_ = 0;
  std::uint64_t last_with_results_ = 0;
  Queue<Pending> results_;

  /// Transfers end in any order, and leave this queue in the order of their starts.
  Queue<Pending> transfers_;
  std::atomic<std::uint64_t> started_ = 0;
  std::atomic<std::uint64_t> ended_ = 0;

  std::exception_ptr error_;
};

}  // namespace weft::impl::window

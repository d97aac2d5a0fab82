#include "window/target_queue.hpp"

#include <algorithm>

#include "progress/context.hpp"
#include "progress/contexts.hpp"
#include "rma/access.hpp"
#include "window/fault.hpp"

namespace weft::impl::window {
namespace {

constexpr std::uint64_t most_batches = 8;
constexpr std::uint64_t most_transfers = 64;
/// A batch with less room, in itself or in its reply, is full. Any one element fits in this much.
constexpr std::size_t least_room = 1 << 10;

}  // namespace

MessageLayer::Draft new_batch(Context& context, HandlerId handler, BatchKind kind) {
  MessageLayer::Draft batch = context.messages().new_message(handler);
  batch->reserve(longest_batch);
  batch->append(kind);
  return batch;
}

bool TargetQueue::has_room() const {
  // The smaller counts are read first, or another thread could make a difference negative.
  const Mark done{answered_, ended_};
  return sent_ - done.batches < most_batches && started_ - done.transfers < most_transfers;
}

// The window's memory stays until all ranks have settled their operations, so the target may
// assist.
bool TargetQueue::try_copy(const Operation& operation, RemoteAddress there, Request* request) {
  Context& context = communicator_.context();
  Endpoint& peer = context.endpoints()[communicator_.group()[target_]];
  if (!peer.is_in_node() || peer.has_failed()) return false;
  const bool is_put = operation.verb == Verb::put;
  const std::uint64_t label = started_.load(std::memory_order_relaxed);
  const Transfer copy{.direction = is_put ? Direction::write : Direction::read,
                      .local = is_put ? operation.operand : operation.result,
                      .remote = {{there}, RemoteBuffer::Kind::plain},
                      .done = Completion::to<&TargetQueue::on_copied>(*this, label),
                      .may_be_assisted = context.all().wait_policy().spins()};
  transfers_.push({.request = request});
  started_.store(label + 1, std::memory_order_release);
  if (context.endpoints().router().transfer(peer, copy) != Route::packets) return true;
  transfers_[transfers_.size() - 1].request = nullptr;
  on_copied(label, true);
  return false;
}

void TargetQueue::on_copied(std::uint64_t label, bool succeeded) {
  std::exception_ptr error = succeeded ? nullptr : loss_of(communicator_.group()[target_]);
  if (!succeeded && !error) {
    error = std::make_exception_ptr(
        Error{Errc::buffer, fmt::format("cannot copy to or from the window of rank {}", target_)});
  }
  on_ended({.label = static_cast<std::uint32_t>(label), .error = error});
}

void TargetQueue::transfer(const Operation& operation, const rma::Descriptor& there,
                           Request* request) {
  rma::Access& access = communicator_.context().rma();
  const rma::Notification notice{*this, static_cast<std::uint32_t>(started_)};
  const bool is_put = operation.verb == Verb::put;
  const View& here = is_put ? operation.operand : operation.result;
  transfers_.make_room();
  const rma::Started started =
      is_put ? access.put(there, here, notice) : access.get(here, there, notice);
  if (started.is_complete) return end(request, nullptr);
  transfers_.push({here, here.layout, request});
  ++started_;
}

void TargetQueue::on_ended(const rma::Ended& ended) {
  Pending& transfer = transfers_[static_cast<std::uint32_t>(ended.label - ended_)];
  transfer.has_ended = true;
  end(transfer.request, ended.error);
  while (!transfers_.empty() && transfers_.front().has_ended) {
    transfers_.pop();
    ended_.store(ended_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
}

std::size_t TargetQueue::add(const Operation& operation, const View& there, std::size_t done,
                             Cutting cutting, Request* request) {
  const View rest = there.part(done, there.size - done);
  ListedRuns listed = list_what_fits(operation, rest);
  if (cutting == Cutting::forbidden && listed.bytes != rest.size) {
    dispatch();
    listed = list_what_fits(operation, rest);
    if (listed.bytes != rest.size) return 0;
  }
  write_command(part_of(operation, done, listed.bytes), listed,
                listed.bytes == rest.size ? request : nullptr);
  return listed.bytes;
}

Message& TargetQueue::open_batch() {
  if (batch_ == nullptr) {
    batch_ = new_batch(communicator_.context(), handler_, BatchKind::batch);
    reply_room_ = room_in(*batch_) - sizeof(ReplyHead);
  }
  return *batch_;
}

// The runs are written where the next command will have them.
ListedRuns TargetQueue::list_what_fits(const Operation& operation, const View& rest) {
  const Message& batch = open_batch();
  const std::size_t room = room_in(batch) - sizeof(Command);
  const std::size_t most_runs = rest.is_contiguous() ? 1 : room / 2 / sizeof(StridedRun);
  const std::span runs{reinterpret_cast<StridedRun*>(batch.end() + sizeof(Command)), most_runs};

  std::size_t bytes = rest.size;
  if (operation.operand.size != 0) bytes = std::min(bytes, room - runs.size_bytes());
  if (operation.result.size != 0 && operation.verb != Verb::locate) {
    bytes = std::min(bytes, reply_room_ - sizeof(Outcome));
  }
  const ListedRuns listed = list_runs(rest.part(0, bytes), runs);
  if (listed.bytes == rest.size) return listed;
  const std::size_t whole = whole_elements(listed.bytes, operation.atomic.element);
  return whole == listed.bytes ? listed : list_runs(rest.part(0, whole), runs);
}

void TargetQueue::write_command(const Operation& piece, ListedRuns listed, Request* request) {
  Command& command = batch_->append(Command{
      .verb = piece.verb, .runs = static_cast<std::uint16_t>(listed.runs), .atomic = piece.atomic});
  if (is_atomic(piece.verb)) command.atomic.float_modes = own_float_modes();
  has_commands_ = true;
  batch_->extend(listed.runs * sizeof(StridedRun));
  batch_->append_bytes(piece.operand);
  const bool has_result = piece.result.size != 0;
  if (has_result) {
    last_with_results_ = sent_ + 1;
    results_.push({piece.result, piece.result.layout, request, last_with_results_});
    reply_room_ -= sizeof(Outcome) + padded(piece.result.size);
  } else {
    end(request, nullptr);
  }
  const bool is_awaited = has_result && request != nullptr;
  const bool is_full = std::min(room_in(*batch_), reply_room_) < least_room;
  // Commands gather only until a reply comes, so none waits for a flush.
  if (is_awaited || is_full || answered_ == sent_) dispatch();
}

void TargetQueue::notify(Verb notice, LockKind lock) {
  open_batch().append(Command{.verb = notice, .lock = lock});
  has_commands_ = true;
  dispatch();
}

void TargetQueue::dispatch() {
  if (!std::exchange(has_commands_, false)) return;
  ++sent_;
  communicator_.context().messages().send(communicator_.group()[target_], std::move(batch_));
  fail_if_lost();
}

void TargetQueue::fail_if_lost() {
  const EndpointTable& endpoints = communicator_.context().endpoints();
  if (endpoints.losses() == 0 || answered_ == sent_) return;
  const auto loss = endpoints.loss_in(Group::range(communicator_.group()[target_], 1));
  if (!loss) return;
  while (!results_.empty() && results_.front().batch <= sent_) end(results_.pop().request, loss);
  end(nullptr, loss);
  answered_ = sent_.load();
}

void TargetQueue::on_reply(MessageReader reader) {
  if (answered_ == sent_) return;
  const ReplyHead* const head = reader.take<ReplyHead>();
  const Outcome outcome = head != nullptr ? head->outcome : Outcome{Outcome::Kind::malformed};
  end(nullptr, error_for(outcome));
  const bool has_results = outcome.kind != Outcome::Kind::abandoned;
  while (!results_.empty() && results_.front().batch == answered_ + 1) {
    const Pending result = results_.pop();
    end(result.request, error_for(has_results ? take_result(reader, result.buffer) : outcome));
  }
  ++answered_;
  if (head != nullptr && head->has_locked != 0) is_granted = true;
  if (answered_ == sent_) dispatch();
}

Outcome TargetQueue::take_result(MessageReader& reply, const View& buffer) {
  const Outcome* const outcome = reply.take<Outcome>();
  if (outcome != nullptr && outcome->kind != Outcome::Kind::done) return *outcome;
  const std::byte* const result = outcome != nullptr ? reply.take<std::byte>(buffer.size) : nullptr;
  if (result == nullptr) return {Outcome::Kind::malformed};
  copy(buffer, View::of(result, buffer.size));
  return {};
}

std::exception_ptr TargetQueue::error_for(const Outcome& outcome) const {
  if (outcome.kind == Outcome::Kind::done) return nullptr;
  if (outcome.kind == Outcome::Kind::abandoned) {
    return std::make_exception_ptr(
        Error{Errc::lost, fmt::format("rank {} has freed the window after a loss", target_)});
  }
  if (outcome.kind != Outcome::Kind::out_of_range) {
    return std::make_exception_ptr(Error{
        Errc::internal, fmt::format("a window's message to or from rank {} was damaged", target_)});
  }
  return std::make_exception_ptr(
      WindowError{Fault::range,
                  fmt::format("an operation at {:#x} reaches memory that rank {} has not attached",
                              outcome.offset, target_)});
}

void TargetQueue::end(Request* request, const std::exception_ptr& error) {
  if (error && !error_ && (request == nullptr || request->is_abandoned)) error_ = error;
  if (request == nullptr) return;
  request->error = error;
  communicator_.context().requests().complete(*request);
}

}  // namespace weft::impl::window

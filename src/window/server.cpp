#include "window/server.hpp"

#include <mutex>

namespace weft::impl::window {
namespace {

/// Nothing if a run is empty or absurd.
std::optional<std::size_t> packed_size_of(std::span<const StridedRun> runs) {
  std::int64_t bytes = 0;
  for (const StridedRun& run : runs) {
    if (!run.reach() || __builtin_add_overflow(bytes, run.packed_size(), &bytes)) return {};
  }
  return bytes;
}

bool makes_sense(const Command& command, std::size_t bytes) {
  if (command.verb == Verb::locate) return command.runs == 1;
  return command.runs != 0 && (!is_atomic(command.verb) || command.atomic.suits(bytes));
}

}  // namespace

Outcome Server::serve(const Command& command, MessageReader& batch, Message& reply) {
  std::optional<Work> work = read(command, batch);
  if (!work) return {Outcome::Kind::malformed};
  const std::size_t result = result_size(command.verb, work->bytes);
  if (result != 0 && sizeof(Outcome) + padded(result) > room_in(reply)) {
    return {Outcome::Kind::malformed};
  }

  const Outcome outcome = check(*work);
  if (result != 0) reply.append(outcome);
  if (outcome.kind == Outcome::Kind::done) {
    work->operation.result = View::of(reply.extend(result), result);
    const FloatModesScope modes{command.atomic.float_modes};
    perform(*work);
  }
  return result != 0 ? Outcome{} : outcome;
}

std::optional<Server::Work> Server::read(const Command& command, MessageReader& batch) {
  const StridedRun* const first = batch.take<StridedRun>(command.runs);
  if (first == nullptr) return {};
  const std::span runs{first, command.runs};
  const std::optional<std::size_t> bytes = packed_size_of(runs);
  if (!bytes || !makes_sense(command, *bytes)) return {};
  const std::size_t size = operand_size(command, *bytes);
  const std::byte* const operand = batch.take<std::byte>(size);
  if (operand == nullptr) return {};
  return Work{{command.verb, command.atomic, View::of(operand, size)}, runs, *bytes};
}

Outcome Server::check(const Work& work) const {
  if (work.operation.verb == Verb::locate) return {};
  for (const StridedRun& run : work.runs) {
    if (!regions_.cover(run)) return {Outcome::Kind::out_of_range, run.offset};
  }
  return {};
}

void Server::perform(const Work& work) {
  const Operation& operation = work.operation;
  if (is_atomic(operation.verb)) return perform_atomically(work);
  if (operation.verb == Verb::put) scatter_runs(base_, work.runs, operation.operand.base);
  if (operation.verb == Verb::get) gather_runs(operation.result.base, base_, work.runs);
  if (operation.verb == Verb::locate) {
    const rma::Descriptor found = regions_.describe(work.runs[0].offset, work.bytes);
    copy(operation.result, View::of(&found, sizeof found));
  }
}

void Server::perform_atomically(const Work& work) {
  if (work.runs.size() == 1 && work.runs[0].count == 1) {
    const auto* const memory = reinterpret_cast<std::byte*>(base_ + work.runs[0].offset);
    return update_under(lock_, View::of(memory, work.bytes), work.operation);
  }
  if (staging_.size() < work.bytes) staging_.resize(work.bytes);
  const std::lock_guard held{lock_};
  gather_runs(staging_.data(), base_, work.runs);
  const auto& [verb, atomic, operand, result] = work.operation;
  atomic.apply(View::of(staging_.data(), work.bytes), operand, result);
  if (atomic.op != OperatorKind::no_op) scatter_runs(base_, work.runs, staging_.data());
}

}  // namespace weft::impl::window

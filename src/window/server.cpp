#include "window/server.hpp"

#include <mutex>

namespace weft::impl::window {
namespace {

/// Nothing if a strip is empty or absurd.
std::optional<std::size_t> packed_size_of(std::span<const Strip> strips) {
  std::int64_t bytes = 0;
  for (const Strip& strip : strips) {
    if (!strip.reach() || __builtin_add_overflow(bytes, strip.packed_size(), &bytes)) return {};
  }
  return bytes;
}

bool makes_sense(const Command& command, std::size_t bytes) {
  if (command.verb == Verb::locate) return command.strips == 1;
  return command.strips != 0 && (!is_atomic(command.verb) || command.atomic.suits(bytes));
}

}  // namespace

Outcome Server::serve(const Command& command, MessageReader& batch, Message& reply) {
  std::optional<Work> work = read(command, batch);
  if (!work) return {Outcome::Kind::malformed};
  const std::size_t result = result_size(command.verb, work->bytes);
  if (result != 0 && sizeof(Outcome) + padded(result) > room_in(reply)) {
    return {Outcome::Kind::malformed};
  }

  const Outcome outcome = judge(*work);
  if (result != 0) reply.append(outcome);
  if (outcome.kind == Outcome::Kind::done) {
    work->operation.result = View::of(reply.extend(result), result);
    const FloatModesScope modes{command.atomic.float_modes};
    perform(*work);
  }
  return result != 0 ? Outcome{} : outcome;
}

std::optional<Server::Work> Server::read(const Command& command, MessageReader& batch) {
  const Strip* const first = batch.take<Strip>(command.strips);
  if (first == nullptr) return {};
  const std::span strips{first, command.strips};
  const std::optional<std::size_t> bytes = packed_size_of(strips);
  if (!bytes || !makes_sense(command, *bytes)) return {};
  const std::size_t size = operand_size(command, *bytes);
  const std::byte* const operand = batch.take<std::byte>(size);
  if (operand == nullptr) return {};
  return Work{{command.verb, command.atomic, View::of(operand, size)}, strips, *bytes};
}

Outcome Server::judge(const Work& work) const {
  if (work.operation.verb == Verb::locate) return {};
  for (const Strip& strip : work.strips) {
    if (!regions_.cover(strip)) return {Outcome::Kind::out_of_range, strip.offset};
  }
  return {};
}

void Server::perform(const Work& work) {
  const Operation& operation = work.operation;
  if (is_atomic(operation.verb)) return perform_atomically(work);
  if (operation.verb == Verb::put) scatter_strips(base_, work.strips, operation.operand.base);
  if (operation.verb == Verb::get) gather_strips(operation.result.base, base_, work.strips);
  if (operation.verb == Verb::locate) {
    const rma::Descriptor found = regions_.describe(work.strips[0].offset, work.bytes);
    copy(operation.result, View::of(&found, sizeof found));
  }
}

void Server::perform_atomically(const Work& work) {
  if (work.strips.size() == 1 && work.strips[0].count == 1) {
    const auto* const memory = reinterpret_cast<std::byte*>(base_ + work.strips[0].offset);
    return update_under(lock_, View::of(memory, work.bytes), work.operation);
  }
  if (staging_.size() < work.bytes) staging_.resize(work.bytes);
  const std::lock_guard held{lock_};
  gather_strips(staging_.data(), base_, work.strips);
  const auto& [verb, atomic, operand, result] = work.operation;
  atomic.apply(View::of(staging_.data(), work.bytes), operand, result);
  if (atomic.op != OperatorKind::no_op) scatter_strips(base_, work.strips, staging_.data());
}

}  // namespace weft::impl::window

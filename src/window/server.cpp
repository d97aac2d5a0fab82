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

bool is_reduction_defined(OperatorKind op, Element element) try {
  Reduction{predefined(op), predefined(element)};
  return true;
} catch (const Error&) {
  return false;
}

bool makes_sense(const Command& command, std::size_t bytes) {
  if (command.verb == Verb::locate) return command.strips == 1;
  if (!is_atomic(command.verb)) return command.strips != 0;
  if (command.verb == Verb::compare_swap) return command.strips == 1 && bytes <= widest_swap;
  return command.strips != 0 && command.op <= OperatorKind::replace &&
         command.element < Element::none && whole_elements(bytes, command.element) == bytes &&
         is_reduction_defined(command.op, command.element);
}

}  // namespace

Outcome Server::serve(const Command& command, BatchReader& batch, Batch& reply) {
  std::optional<Work> work = read(command, batch);
  if (!work) return {Outcome::Kind::malformed};
  const std::size_t result = result_size(command.verb, work->bytes);
  if (result != 0 && sizeof(Outcome) + padded(result) > reply.room()) {
    return {Outcome::Kind::malformed};
  }

  const Outcome outcome = judge(*work);
  if (result != 0) reply.append(outcome);
  if (outcome.kind == Outcome::Kind::done) {
    work->operation.result = View::of(reply.extend(result), result);
    const FloatModesScope modes{command.float_modes};
    perform(*work);
  }
  return result != 0 ? Outcome{} : outcome;
}

std::optional<Server::Work> Server::read(const Command& command, BatchReader& batch) {
  const Strip* const first = batch.take<Strip>(command.strips);
  if (first == nullptr) return {};
  const std::span strips{first, command.strips};
  const std::optional<std::size_t> bytes = packed_size_of(strips);
  if (!bytes || !makes_sense(command, *bytes)) return {};
  const std::size_t size = operand_size(command.verb, *bytes);
  const std::byte* const operand = batch.take<std::byte>(size);
  if (operand == nullptr) return {};
  return Work{{command.verb, command.op, command.element, View::of(operand, size)}, strips, *bytes};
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
  update(View::of(staging_.data(), work.bytes), work.operation);
  if (work.operation.verb != Verb::fetch) scatter_strips(base_, work.strips, staging_.data());
}

}  // namespace weft::impl::window

// Puts, gets and accumulates: checking them, and performing them on mapped memory.
#include <algorithm>
#include <array>

#include "comm/job.hpp"
#include "data/copier.hpp"
#include "progress/context.hpp"
#include "window/fallback_operations.hpp"
#include "window/fault.hpp"

namespace weft::impl::window {
namespace {

constexpr unsigned calls_between_polls = 64;

View shifted(View view, std::uintptr_t distance) {
  view.base = reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(view.base) + distance);
  return view;
}

/// Where the items lie if the first is at `start`. Nothing if that overflows.
[[gnu::always_inline]] inline std::optional<AddressRange> reach_of(const Place& place,
                                                                   std::int64_t start,
                                                                   std::size_t bytes) {
  const Datatype& type = place.type;
  if (__builtin_add_overflow(start, type.true_lower_bound(), &start)) return {};
  if (!type.is_dense()) {
    const auto item = static_cast<std::size_t>(type.true_extent());
    return StridedRun{start, item, place.count, type.extent()}.reach();
  }
  std::int64_t end = 0;
  if (__builtin_add_overflow(start, bytes, &end)) return {};
  return AddressRange{start, end};
}

[[gnu::noinline]] void copy_long(const View& to, const View& from, Copier::For reader) {
  Copier::of_this_thread(reader).copy(to, from);
}

/// A program may repeat a short copy that stays in its cache, where timing would cost as much
/// again.
[[gnu::always_inline]] inline void copy_mapped(const View& to, const View& from,
                                               Copier::For reader) {
  constexpr std::size_t long_copy = 128 << 10;
  from.size < long_copy || overlap(to, from) ? move_bytes(to, from) : copy_long(to, from, reader);
}

void require_room(std::size_t bytes, std::size_t room, const char* from, const char* to) {
  if (bytes > room) [[unlikely]] {
    fail(Errc::truncated, "the {} has {} bytes, but the {} has room for {}", from, bytes, to, room);
  }
}

Element arithmetic_of(Element element) {
  static_assert(sizeof(long) == sizeof(std::int64_t));
  if (element == Element::signed_long) return Element::int64;
  return element == Element::unsigned_long ? Element::uint64 : element;
}

/// What an accumulate treats as a whole. Fails if the operator and the types do not go together.
/// An operand of no bytes suits any operator and target.
Element element_for(const Operator& op, const Datatype& operand, std::size_t operand_bytes,
                    const Datatype& target) {
  if (op.kind() >= OperatorKind::replace || operand_bytes == 0) {
    if (op.kind() == OperatorKind::user) {
      fail(Errc::operation, "one-sided operations take only predefined operators");
    }
    return target.element() < Element::none ? target.element() : Element::byte;
  }
  if (&operand != &target && target.element() != Element::none &&
      arithmetic_of(operand.element()) != arithmetic_of(target.element())) {
    fail(Errc::type, "the origin holds {}, but the target {}", name(operand.element()),
         name(target.element()));
  }
  return Reduction{op, target}.type()->element();
}

}  // namespace

/// The result's base is an offset in the target's window.
[[gnu::always_inline]] inline View Window::find_memory(const Place& place) {
  const Target& target = this->target(place.rank);
  epochs_.require_access(place.rank, target);
  const View items = place.type.view(nullptr, place.count);
  if (items.size == 0) return {};
  std::int64_t start = 0;
  if (__builtin_mul_overflow(place.displacement, target.part.unit, &start)) refuse_place(place);
  const std::optional<AddressRange> reach = reach_of(place, start, items.size);
  if (!reach) refuse_place(place);
  if (flavor_ != Flavor::dynamic &&
      (start < 0 || reach->begin < 0 || std::cmp_greater(reach->end, target.part.size))) {
    refuse_place(place);
  }
  return shifted(items, start);
}

void Window::refuse_place(const Place& place) const {
  if (place.displacement < 0 && flavor_ != Flavor::dynamic) {
    refuse(Fault::displacement, "the displacement is {}, but must not be negative",
           place.displacement);
  }
  const Part& part = targets_[place.rank].part;
  refuse(
      Fault::range,
      "{} items of {} bytes at displacement {} reach outside the window of rank {}, which has {} "
      "bytes in units of {}",
      place.count, place.type.size(), place.displacement, place.rank, part.size, part.unit);
}

[[gnu::always_inline]] inline Request* Window::perform(const Operation& operation, Rank rank,
                                                       const View& there, Tracking tracking) {
  if (there.size == 0) return nullptr;
  count_operation(there.size);
  if (is_observing()) [[unlikely]] {
    note_transfer(rank, there.size);
  }
  const Target& target = targets_[rank];
  if (!target.is_mapped) return fall_back(*this, Operation{operation}, rank, View{there}, tracking);
  if (flavor_ == Flavor::dynamic) [[unlikely]] {
    check_own_regions(View{there});
  }
  const View memory = shifted(there, reinterpret_cast<std::uintptr_t>(target.part.base));
  if (operation.verb == Verb::put) {
    copy_mapped(memory, operation.operand, Copier::For::another_core);
  } else if (operation.verb == Verb::get) {
    copy_mapped(operation.result, memory, Copier::For::this_core);
  } else {
    update_under(target.control->updates, memory, operation);
  }
  if (tracking == Tracking::request) keep_moving();
  return nullptr;
}

Request* Window::put(const View& from, const Place& to, Tracking tracking) {
  if (to.rank == no_rank) return nullptr;
  const View there = find_memory(to);
  require_room(from.size, there.size, "origin", "target");
  return perform({.verb = Verb::put, .operand = from}, to.rank, there.part(0, from.size), tracking);
}

Request* Window::get(const View& to, const Place& from, Tracking tracking) {
  if (from.rank == no_rank) return nullptr;
  const View there = find_memory(from);
  require_room(there.size, to.size, "target", "origin");
  return perform({.verb = Verb::get, .result = to.part(0, there.size)}, from.rank, there, tracking);
}

Request* Window::accumulate(const View& operand, const Datatype& type, const View* result,
                            const Place& place, const Operator& op, Tracking tracking) {
  const Element element = element_for(op, type, operand.size, place.type);
  if (place.rank == no_rank) return nullptr;
  const View there = find_memory(place);
  const std::size_t changed = op.kind() == OperatorKind::no_op ? Bytes{} : operand.size;
  require_room(changed, there.size, "origin", "target");
  if (changed != there.size && whole_elements(changed, element) != changed) [[unlikely]] {
    fail(Errc::type, "the origin's {} bytes are no whole values of {}", changed, name(element));
  }

  Operation operation{Verb::accumulate, {element, op.kind()}, operand};
  if (result != nullptr) {
    require_room(there.size, result->size, "target", "result");
    operation.verb = Verb::fetch_accumulate;
    operation.result = result->part(0, changed);
  }
  if (result == nullptr || changed == there.size) [[likely]] {
    return perform(operation, place.rank, there.part(0, changed), tracking);
  }
  // The part that has no operand is only read. Results come in order, so one request serves for
  // both.
  perform(operation, place.rank, there.part(0, changed), Tracking::none);
  const std::size_t rest = there.size - changed;
  return perform(
      {Verb::fetch_accumulate, {element, OperatorKind::no_op}, {}, result->part(changed, rest)},
      place.rank, there.part(changed, rest), tracking);
}

void Window::compare_and_swap(const void* desired, const void* expected, void* result,
                              const Place& place) {
  if (place.rank == no_rank) return;
  const View there = find_memory(place);
  std::array<std::byte, 2 * rma::Atomic::widest_swap> values;
  std::memcpy(values.data(), desired, there.size);
  std::memcpy(values.data() + there.size, expected, there.size);
  perform({.verb = Verb::fetch_accumulate,
           .atomic = {place.type.element(), OperatorKind::replace, 1},
           .operand = View::of(values.data(), 2 * there.size),
           .result = View::of(result, there.size)},
          place.rank, there, Tracking::none);
}

void Window::check_own_regions(const View& there) const {
  const auto entered = context().enter();
  std::array<StridedRun, 16> runs;
  for (std::size_t done = 0; done < there.size;) {
    const ListedRuns listed = list_runs(there.part(done, there.size - done), runs);
    for (const StridedRun& run : std::span{runs}.first(listed.runs)) {
      if (regions_.cover(run)) continue;
      refuse(Fault::range, "an operation at {:#x} reaches memory that rank {} has not attached",
             run.offset, communicator_->rank());
    }
    done += listed.bytes;
  }
}

// A program may spin on mapped memory with calls that never wait. The ranks that it is waiting for
// may need a reply from this rank, or its core.
void Window::keep_moving() {
  const unsigned calls = calls_without_poll_.load(std::memory_order_relaxed) + 1;
  calls_without_poll_.store(calls % calls_between_polls, std::memory_order_relaxed);
  if (calls == calls_between_polls) poll();
}

}  // namespace weft::impl::window

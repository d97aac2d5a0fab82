// The public builder checks each step, which Weft's own algorithms leave to the verifier.
#include "api/draft.hpp"

#include <limits>
#include <utility>

#include "base/error.hpp"
#include "plan/ir/builder.hpp"

namespace weft::detail {

using impl::fail;
using impl::Space;

struct Draft {
  explicit Draft(const Occasion& given) : occasion{given}, plan{Bytes{}, Bytes{given.value_size}} {}

  [[nodiscard]] impl::Slice readable(Slice slice) const {
    const auto [index, first, count] = Access::state(slice);
    if (count == 0) return {};
    const auto space = static_cast<Space>(index);
    const std::size_t room = space == Space::scratch  ? scratch_count
                             : space == Space::output ? occasion.output_count
                                                      : occasion.input_count;
    if (first + count > room) fail(Errc::buffer, "a slice comes from another plan");
    return {space, 0, first * occasion.value_size, count * occasion.value_size};
  }

  [[nodiscard]] impl::Slice writable(Slice slice) const {
    const impl::Slice bytes = readable(slice);
    if (bytes.space == Space::input) fail(Errc::buffer, "a plan cannot write its input");
    return bytes;
  }

  [[nodiscard]] impl::Slice operand(Slice slice, Slice target) const {
    if (slice.size() != target.size()) {
      fail(Errc::count, "a step's target has {} values, but its operand has {}", target.size(),
           slice.size());
    }
    const impl::Slice from = readable(slice);
    const impl::Slice to = readable(target);
    if (from != to && from.space == to.space && from.offset < to.offset + to.size &&
        to.offset < from.offset + from.size) {
      fail(Errc::buffer, "a step's target partly overlaps its operand");
    }
    return from;
  }

  [[nodiscard]] Rank peer(Rank rank) const {
    if (rank != no_rank && (rank < 0 || rank >= occasion.size)) {
      fail(Errc::rank, "a step names rank {}, but there are {} ranks", int{rank}, occasion.size);
    }
    return rank;
  }

  const Occasion& occasion;
  impl::PlanBuilder plan;
  std::size_t scratch_count = 0;
};

namespace {

Slice slice_of(Space space, std::size_t first, std::size_t count) {
  Slice slice;
  Access::state(slice) = {static_cast<std::uint8_t>(space), first, count};
  return slice;
}

}  // namespace

impl::Ref<const impl::Schedule> schedule_of(const Algorithm& algorithm, const Occasion& occasion) {
  if (!algorithm) fail(Errc::argument, "the algorithm is an empty function");
  Draft draft{occasion};
  PlanBuilder builder{draft};
  algorithm(builder);
  // Slices of scratch count values, so it is one piece, in which each value is aligned.
  static_cast<void>(draft.plan.scratch(draft.scratch_count * occasion.value_size));
  auto schedule = impl::make_ref<impl::Schedule>();
  schedule->algorithm = "the program's own";
  schedule->fragments = 1;
  schedule->last = std::move(draft.plan).finish();
  return schedule;
}

}  // namespace weft::detail

namespace weft {

Slice Slice::part(std::size_t first, std::size_t count) const {
  if (first > size() || count > size() - first) {
    impl::fail(Errc::buffer, "a slice of {} values has no {} values from {} on", size(), count,
               first);
  }
  Slice piece = *this;
  piece.state_.first += first;
  piece.state_.count = count;
  return piece;
}

Rank PlanBuilder::rank() const { return draft_.occasion.rank; }
int PlanBuilder::size() const { return draft_.occasion.size; }

Slice PlanBuilder::input() const {
  if (draft_.occasion.in_place) return output();
  return detail::slice_of(impl::Space::input, 0, draft_.occasion.input_count);
}

Slice PlanBuilder::output() const {
  return detail::slice_of(impl::Space::output, 0, draft_.occasion.output_count);
}

Slice PlanBuilder::scratch(std::size_t count) {
  const std::size_t most = std::numeric_limits<std::ptrdiff_t>::max() / draft_.occasion.value_size;
  const std::size_t first = draft_.scratch_count;
  if (count > most - first) impl::fail(Errc::memory, "no scratch can hold {} more values", count);
  draft_.scratch_count += count;
  return detail::slice_of(impl::Space::scratch, first, count);
}

Step PlanBuilder::send(Slice data, Rank destination) {
  return Step{draft_.plan.send(draft_.readable(data), draft_.peer(destination))};
}

Step PlanBuilder::receive(Slice data, Rank source) {
  return Step{draft_.plan.recv(draft_.writable(data), draft_.peer(source))};
}

Step PlanBuilder::send_token(Rank destination) {
  return Step{draft_.plan.send_token(draft_.peer(destination))};
}

Step PlanBuilder::receive_token(Rank source) {
  return Step{draft_.plan.recv_token(draft_.peer(source))};
}

Step PlanBuilder::copy(Slice target, Slice source) {
  return Step{draft_.plan.copy(draft_.writable(target), draft_.operand(source, target))};
}

Step PlanBuilder::reduce(Slice target, Slice first, Slice second) {
  if (!draft_.occasion.has_operator) {
    impl::fail(Errc::operation, "the plan reduces, but the call has no operator");
  }
  return Step{draft_.plan.reduce(draft_.writable(target), draft_.operand(first, target),
                                 draft_.operand(second, target))};
}

void PlanBuilder::after(Step step, Step earlier) {
  draft_.plan.after(static_cast<impl::StepIndex>(step), static_cast<impl::StepIndex>(earlier));
}

}  // namespace weft

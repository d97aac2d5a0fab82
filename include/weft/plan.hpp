// A program's own collectives: how to write one down, and how to prove it right.
// `Communicator::run` runs one.
#pragma once

#include <weft/detail/access.hpp>
#include <weft/detail/own_collective.hpp>
#include <weft/export.hpp>
#include <weft/types.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace weft {

namespace detail {

struct Draft;

struct SliceState {
  std::uint8_t space = 0;
  std::size_t first = 0;
  std::size_t count = 0;
};

}  // namespace detail

/// Consecutive values of a call's input, output or scratch; never an address. It belongs to the
/// builder that gave it.
class WEFT_EXPORT Slice {
 public:
  [[nodiscard]] std::size_t size() const { return state_.count; }
  /// Throws unless these values lie within this slice.
  [[nodiscard]] Slice part(std::size_t first, std::size_t count) const;

 private:
  friend detail::Access;
  detail::SliceState state_;
};

/// Names a step of a plan, for `PlanBuilder::after`.
enum class Step : std::uint32_t {};

/// Writes down one rank's steps. A step follows every earlier one that writes what it touches or
/// reads what it writes; all others may run at the same time. A step on an empty slice, or with
/// `no_rank`, is dropped. One that cannot be run throws `Error`.
class WEFT_EXPORT PlanBuilder {
 public:
  explicit PlanBuilder(detail::Draft& draft) : draft_{draft} {}
  PlanBuilder(const PlanBuilder&) = delete;
  PlanBuilder& operator=(const PlanBuilder&) = delete;

  [[nodiscard]] Rank rank() const;
  [[nodiscard]] int size() const;

  /// This rank's buffers, whole. A call in place has one, which both give.
  [[nodiscard]] Slice input() const;
  [[nodiscard]] Slice output() const;
  /// Fresh values, which are undefined at the start of each run.
  [[nodiscard]] Slice scratch(std::size_t count);

  /// The k-th message written for a rank is the k-th that it receives from this one, and must have
  /// the same size.
  Step send(Slice data, Rank destination);
  Step receive(Slice data, Rank source);
  /// A message without data, which says only that its sender has come this far.
  Step send_token(Rank destination);
  Step receive_token(Rank source);

  Step copy(Slice target, Slice source);
  /// `target` = `first` op `second`, value by value. `target` may be exactly either operand.
  Step reduce(Slice target, Slice first, Slice second);

  /// Makes `step` follow `earlier`, where no data implies it.
  void after(Step step, Step earlier);

 private:
  detail::Draft& draft_;
};

/// What a collective means for one rank. Sizes and positions count values.
struct Contract {
  /// `count` values of the output, from `first` on, end as the reduction over `ranks` in that order
  /// of their inputs from `position` on. With one rank that is a copy.
  struct Result {
    std::size_t first = 0;
    std::size_t count = 0;
    std::vector<Rank> ranks;
    std::size_t position = 0;
  };

  /// In place there is only the output, which holds the input at the start.
  bool in_place = false;
  std::size_t input_size = 0;
  std::size_t output_size = 0;
  /// All other output must be left alone.
  std::vector<Result> results;
  /// The operands of a result may come in any order.
  bool commutative = false;
  /// The ranks that must have entered the call when this one leaves it.
  std::vector<Rank> awaited;
};

inline constexpr int most_verified_ranks = 4096;

/// Runs the plans of `ranks` ranks on symbols, in this process; it needs no `Job`. Returns a
/// counterexample unless they keep their contracts, with no deadlock even if no send is buffered.
[[nodiscard]] WEFT_EXPORT std::optional<std::string> verify(
    const Algorithm& algorithm, int ranks, const std::function<Contract(Rank)>& contract_of);

}  // namespace weft

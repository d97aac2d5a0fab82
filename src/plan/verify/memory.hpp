// What the verifier computes with in place of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plan/verify/trace.hpp"

namespace weft::impl {

/// An expression over the ranks' contributions, such as ((r0 op r1) op r2). Two are equal exactly
/// when their operands, order and brackets are, which is when any operator gives the same bits.
using Term = std::int32_t;

inline constexpr Term undefined_term = -1;

/// A run of bytes: `term`, applied to the bytes from `position` on of each rank's contribution.
struct Symbols {
  Term term = undefined_term;
  std::size_t position = 0;
  std::size_t size = 0;
};

class Terms {
 public:
  /// Terms 0 to `ranks` - 1 are the ranks' own contributions.
  explicit Terms(int ranks) : ranks_{ranks} {}

  Term combine(Term first, Term second);
  /// The first `most` ranks in `term`, from left to right. A wrong plan can double a term with
  /// each step, so none is ever spelled out without a limit.
  [[nodiscard]] std::vector<int> operands(Term term, std::size_t most) const;
  [[nodiscard]] std::string describe(Term term) const;

 private:
  using Pair = std::pair<Term, Term>;

  void spell(Term term, std::string& text) const;

  int ranks_;
  std::vector<Pair> pairs_;
  std::map<Pair, Term> known_;
};

/// One buffer of symbols, which reports conflicting accesses that nothing orders.
class Memory {
 public:
  /// For the start and the end of a fragment, when no step runs.
  void store(std::size_t address, Symbols symbols);
  [[nodiscard]] std::vector<Symbols> load(std::size_t address, std::size_t size);

  [[nodiscard]] std::vector<Symbols> read(Trace& trace, EventId event, std::size_t address,
                                          std::size_t size);
  void write(Trace& trace, EventId event, std::size_t address, std::span<const Symbols> data);
  /// Gives a put's target its data, for the steps after `wait`. Nothing may have written it since.
  void land(Trace& trace, EventId put, EventId wait, std::size_t address,
            std::span<const Symbols> data);

 private:
  /// Lasts until the next one starts.
  struct Run {
    Term term = undefined_term;
    std::size_t position = 0;
    EventId writer = no_event;
    std::vector<EventId> readers;
  };
  using Runs = std::map<std::size_t, Run>;

  Runs::iterator cut(std::size_t address);

  Runs runs_{{0, Run{}}};
};

}  // namespace weft::impl

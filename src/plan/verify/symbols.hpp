// What the verifier computes with in place of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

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

}  // namespace weft::impl

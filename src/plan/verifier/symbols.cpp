#include "plan/verifier/symbols.hpp"

#include <fmt/core.h>

namespace weft::impl {

Term Terms::combine(Term first, Term second) {
  const auto fresh = static_cast<Term>(ranks_ + pairs_.size());
  const auto [entry, is_new] = known_.try_emplace({first, second}, fresh);
  if (is_new) pairs_.emplace_back(first, second);
  return entry->second;
}

std::vector<int> Terms::operands(Term term) const {
  std::vector<int> ranks;
  std::vector<Term> pending{term};
  while (!pending.empty()) {
    const Term next = pending.back();
    pending.pop_back();
    if (next < ranks_) {
      ranks.push_back(next);
    } else {
      pending.push_back(pairs_[next - ranks_].second);
      pending.push_back(pairs_[next - ranks_].first);
    }
  }
  return ranks;
}

std::string Terms::describe(Term term) const {
  if (term == undefined_term) return "nothing";
  if (term < ranks_) return fmt::format("r{}", term);
  const auto [first, second] = pairs_[term - ranks_];
  return fmt::format("({} op {})", describe(first), describe(second));
}

}  // namespace weft::impl

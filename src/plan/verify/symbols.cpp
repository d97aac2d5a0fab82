#include "plan/verify/symbols.hpp"

#include <fmt/core.h>

namespace weft::impl {
namespace {

constexpr std::size_t longest_spelling = 600;

}  // namespace

Term Terms::combine(Term first, Term second) {
  const auto fresh = static_cast<Term>(ranks_ + pairs_.size());
  const auto [entry, is_new] = known_.try_emplace({first, second}, fresh);
  if (is_new) pairs_.emplace_back(first, second);
  return entry->second;
}

std::vector<int> Terms::operands(Term term, std::size_t most) const {
  std::vector<int> ranks;
  std::vector<Term> pending{term};
  while (!pending.empty() && ranks.size() < most) {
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
  std::string text;
  spell(term, text);
  return text.size() <= longest_spelling ? text : text.substr(0, longest_spelling) + "...";
}

void Terms::spell(Term term, std::string& text) const {
  if (text.size() > longest_spelling) return;
  if (term < ranks_) {
    text += fmt::format("r{}", term);
    return;
  }
  text += '(';
  spell(pairs_[term - ranks_].first, text);
  text += " op ";
  spell(pairs_[term - ranks_].second, text);
  text += ')';
}

}  // namespace weft::impl

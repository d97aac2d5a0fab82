#include "plan/verify/memory.hpp"

#include <fmt/core.h>

#include <iterator>
#include <utility>

#include "plan/verify/describe.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t longest_spelling = 600;

void require_order(Trace& trace, EventId earlier, EventId later) {
  if (earlier == no_event || earlier == later || trace.precedes(earlier, later)) return;
  report(Flaw::Kind::race, "nothing orders {}\n  and {}", trace.describe(earlier),
         trace.describe(later));
}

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

void Memory::store(std::size_t address, Symbols symbols) {
  if (symbols.size == 0) return;
  const auto end = cut(address + symbols.size);
  const auto first = cut(address);
  first->second = {symbols.term, symbols.position};
  runs_.erase(std::next(first), end);
}

std::vector<Symbols> Memory::load(std::size_t address, std::size_t size) {
  std::vector<Symbols> data;
  const auto end = cut(address + size);
  for (auto run = cut(address); run != end; ++run) {
    data.push_back({run->second.term, run->second.position, std::next(run)->first - run->first});
  }
  return data;
}

std::vector<Symbols> Memory::read(Trace& trace, EventId event, std::size_t address,
                                  std::size_t size) {
  const auto end = cut(address + size);
  for (auto run = cut(address); run != end; ++run) {
    require_order(trace, run->second.writer, event);
    run->second.readers.push_back(event);
  }
  return load(address, size);
}

void Memory::write(Trace& trace, EventId event, std::size_t address,
                   std::span<const Symbols> data) {
  for (const Symbols symbols : data) {
    const auto end = cut(address + symbols.size);
    for (auto run = cut(address); run != end; ++run) {
      require_order(trace, run->second.writer, event);
      for (const EventId reader : run->second.readers) require_order(trace, reader, event);
    }
    store(address, symbols);
    runs_[address].writer = event;
    address += symbols.size;
  }
}

void Memory::land(Trace& trace, EventId put, EventId wait, std::size_t address,
                  std::span<const Symbols> data) {
  for (const Symbols symbols : data) {
    const auto end = cut(address + symbols.size);
    for (auto run = cut(address); run != end; ++run) {
      if (run->second.writer == put) continue;
      report(Flaw::Kind::race, "the target of {}\n  is written again by {}\n  before it has landed",
             trace.describe(put), trace.describe(run->second.writer));
    }
    store(address, symbols);
    runs_[address].writer = wait;
    address += symbols.size;
  }
}

Memory::Runs::iterator Memory::cut(std::size_t address) {
  const auto before = std::prev(runs_.upper_bound(address));
  if (before->first == address) return before;
  Run rest = before->second;
  rest.position += address - before->first;
  return runs_.emplace_hint(std::next(before), address, std::move(rest));
}

}  // namespace weft::impl

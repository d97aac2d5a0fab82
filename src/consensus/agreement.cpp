#include "consensus/agreement.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace weft::impl {
namespace {

constexpr int parent_in_whole_tree(int member) { return (member - 1) / 2; }

std::vector<int> union_of(const auto& first, const auto& second) {
  std::vector<int> both;
  std::ranges::set_union(first, second, std::back_inserter(both));
  return both;
}

}  // namespace

void Ballot::merge(const Ballot& other) {
  for (std::size_t group = 0; group < flags.size(); ++group) flags[group] &= other.flags[group];
  lost = union_of(lost, other.lost);
  std::erase_if(acknowledged, [&](int member) {
    return !std::ranges::binary_search(other.acknowledged, member);
  });
}

Agreement::Agreement(int members, int self, Ballot own, Send send)
    : members_{members},
      self_{self},
      ballot_{std::move(own)},
      send_{std::move(send)},
      lost_{ballot_.lost.begin(), ballot_.lost.end()} {}

// A decision from a member that is known to be lost could contradict this one's new vote.
void Agreement::on_word(int from, Word word, const Ballot& ballot) {
  if (lost_.contains(from)) return;
  switch (word) {
    case Word::vote:
      voters_.insert(from);
      return ballot_.merge(ballot);
    case Word::question:
      askers_.insert(from);
      return;
    case Word::decision:
      told_ = ballot;
      return;
  }
}

std::optional<Ballot> Agreement::advance() {
  if (told_) return announce(*told_);
  if (!have_children_voted()) return std::nullopt;
  ballot_.lost = union_of(ballot_.lost, lost_);
  const int to = parent();
  if (to == self_) return announce(ballot_);
  if (std::exchange(voted_to_, to) != to) send_(to, Word::vote, ballot_);
  return std::nullopt;
}

// The root is its own parent.
int Agreement::parent() const {
  for (int member = self_; member != 0;) {
    member = parent_in_whole_tree(member);
    if (!lost_.contains(member)) return member;
  }
  int lowest = 0;
  while (lost_.contains(lowest)) ++lowest;
  return lowest;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
void Agreement::list_live_from(int member, std::vector<int>& found) const {
  if (member >= members_ || member == self_) return;
  if (!lost_.contains(member)) return found.push_back(member);
  for (const int child : {2 * member + 1, 2 * member + 2}) list_live_from(child, found);
}

std::vector<int> Agreement::children() const {
  std::vector<int> found;
  for (const int child : {2 * self_ + 1, 2 * self_ + 2}) list_live_from(child, found);
  if (parent() == self_) list_live_from(0, found);
  return found;
}

bool Agreement::have_children_voted() {
  bool have_all = true;
  for (const int child : children()) {
    if (voters_.contains(child)) continue;
    have_all = false;
    const bool is_adopted = parent_in_whole_tree(child) != self_;
    if (is_adopted && asked_.insert(child).second) send_(child, Word::question, {});
  }
  return have_all;
}

Ballot Agreement::announce(const Ballot& decision) {
  for (const int member : union_of(voters_, askers_)) {
    if (!lost_.contains(member)) send_(member, Word::decision, decision);
  }
  return decision;
}

}  // namespace weft::impl

// One member's part in an agreement that is right however many members are lost meanwhile. No I/O
// happens here. It follows the early returning agreement of Herault and others (SC15), and needs a
// failure detector that never suspects a live member.
//
// Votes are merged up a binary tree, and the decision comes down. A member whose parent is lost
// votes again, to its nearest live ancestor, or else to the lowest live member, which is the root.
// A member that adopts a child asks it, since the child may have had a decision from a lost parent.
// So a root decides only once it knows that no live member has. A member returns as soon as it has
// decided, and whoever keeps its decision answers later votes and questions with that.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <vector>

namespace weft::impl {

/// Merging is idempotent, so a vote that is counted twice does no harm. The lists are ascending.
struct Ballot {
  void merge(const Ballot& other);
  bool operator==(const Ballot&) const = default;

  /// Merged by bitwise and. An intercommunicator has one for each group.
  std::array<std::uint32_t, 2> flags{~0U, ~0U};
  /// Members that any voter knows to be lost. A decision has all who have not voted.
  std::vector<int> lost;
  /// Those whose loss every voter has acknowledged.
  std::vector<int> acknowledged;
};

class Agreement {
 public:
  enum class Word : std::uint8_t { vote, question, decision };
  using Send = std::function<void(int to, Word word, const Ballot& ballot)>;

  /// `own.lost` has the losses that are known so far.
  Agreement(int members, int self, Ballot own, Send send);

  // `advance` must follow these, and the constructor.
  void on_lost(int member) { lost_.insert(member); }
  void on_word(int from, Word word, const Ballot& ballot);

  /// Sends what is due. Once it gives a decision, the agreement is over here.
  std::optional<Ballot> advance();

 private:
  [[nodiscard]] int parent() const;
  void list_live_from(int member, std::vector<int>& found) const;
  [[nodiscard]] std::vector<int> children() const;
  bool have_children_voted();
  Ballot announce(const Ballot& decision);

  int members_;
  int self_;
  Ballot ballot_;
  Send send_;
  std::set<int> lost_;
  std::set<int> voters_;
  std::set<int> askers_;
  std::set<int> asked_;
  std::optional<int> voted_to_;
  std::optional<Ballot> told_;
};

}  // namespace weft::impl

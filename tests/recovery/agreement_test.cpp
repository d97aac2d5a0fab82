// Agreements among simulated members, whose messages, losses and news of losses come in any order.
#include "consensus/agreement.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

namespace weft::impl {
namespace {

using Word = Agreement::Word;

class Assembly {
 public:
  Assembly(int size, unsigned seed) : members_(size), random_{seed} {}

  /// Runs until nothing more can happen, with up to that many losses on the way.
  void run(int losses) {
    for (int self = 0; self < size(); ++self) later([this, self] { begin(self); });
    while (!events_.empty()) {
      if (losses > 0 && random_() % (2 * members_.size()) == 0) {
        lose(static_cast<int>(random_() % size()));
        --losses;
      }
      std::swap(events_[random_() % events_.size()], events_.back());
      const std::function<void()> event = std::move(events_.back());
      events_.pop_back();
      event();
    }
  }

  void expect_one_right_decision() const {
    const Member& first = *std::ranges::find(members_, true, &Member::is_alive);
    ASSERT_TRUE(first.decision);
    const Ballot decision = first.decision.value_or(Ballot{});
    for (int self = 0; self < size(); ++self) {
      const bool is_listed = std::ranges::binary_search(decision.lost, self);
      const bool has_voted = (decision.flags[0] & 1U << self) == 0;
      EXPECT_TRUE(has_voted || is_listed) << self;
      if (!members_[self].is_alive) continue;
      EXPECT_FALSE(is_listed) << self;
      EXPECT_EQ(members_[self].decision, decision) << self;
    }
  }

  [[nodiscard]] int messages() const { return messages_; }

 private:
  struct Message {
    int from;
    Word word;
    Ballot ballot;
  };
  struct Member {
    bool is_alive = true;
    std::set<int> heard_lost;
    std::vector<Message> early;
    std::optional<Agreement> agreement;
    std::optional<Ballot> decision;
  };

  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  void later(std::function<void()> event) { events_.push_back(std::move(event)); }

  void begin(int self) {
    Member& member = members_[self];
    if (!member.is_alive) return;
    const Ballot own{
        {~(1U << self), ~0U}, {member.heard_lost.begin(), member.heard_lost.end()}, {}};
    member.agreement.emplace(size(), self, own, [this, self](int to, Word word, const Ballot& it) {
      send(to, {self, word, it});
    });
    for (const Message& message : member.early) {
      member.agreement->on_word(message.from, message.word, message.ballot);
    }
    member.decision = member.agreement->advance();
  }

  /// Messages between two members keep their order. Those of a lost member may never arrive.
  void send(int to, const Message& message) {
    ++messages_;
    std::deque<Message>& link = links_[{message.from, to}];
    link.push_back(message);
    later([this, to, &link] {
      const Message next = link.front();
      link.pop_front();
      if (members_[next.from].is_alive || random_() % 2 == 0) receive(to, next);
    });
  }

  void receive(int self, const Message& message) {
    Member& member = members_[self];
    if (!member.is_alive) return;
    if (member.decision) {
      if (message.word != Word::decision)
        send(message.from, {self, Word::decision, *member.decision});
    } else if (member.agreement) {
      member.agreement->on_word(message.from, message.word, message.ballot);
      member.decision = member.agreement->advance();
    } else {
      member.early.push_back(message);
    }
  }

  void lose(int victim) {
    if (!std::exchange(members_[victim].is_alive, false)) return;
    for (Member& member : members_) {
      later([&member, victim] {
        member.heard_lost.insert(victim);
        if (!member.is_alive || !member.agreement || member.decision) return;
        member.agreement->on_lost(victim);
        member.decision = member.agreement->advance();
      });
    }
  }

  std::vector<Member> members_;
  std::mt19937 random_;
  std::map<std::pair<int, int>, std::deque<Message>> links_;
  std::vector<std::function<void()>> events_;
  int messages_ = 0;
};

TEST(Agreement, WithoutLossesEachMemberSendsOneVoteAndHearsOneDecision) {
  for (int size = 1; size <= 32; ++size) {
    Assembly assembly{size, 1};
    assembly.run(0);
    assembly.expect_one_right_decision();
    EXPECT_EQ(assembly.messages(), 2 * (size - 1));
  }
}

TEST(Agreement, SurvivorsDecideTheSameWhoeverIsLostWhen) {
  for (unsigned seed = 0; seed < 10'000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const int size = 2 + static_cast<int>(seed % 11);
    Assembly assembly{size, seed};
    assembly.run(size - 1);
    assembly.expect_one_right_decision();
  }
}

TEST(Ballot, MergingKeepsAllLossesAndOnlyWhatAllHaveAcknowledged) {
  Ballot ballot{{0b110, 0b1}, {1, 4}, {1, 4}};
  ballot.merge({{0b011, 0b1}, {2, 4}, {4}});
  EXPECT_EQ(ballot, (Ballot{{0b010, 0b1}, {1, 2, 4}, {4}}));
}

}  // namespace
}  // namespace weft::impl

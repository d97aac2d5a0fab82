#include "p2p/matcher.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <deque>
#include <vector>

namespace weft::impl {
namespace {

bool matches(const Envelope& key, const Envelope& message) {
  return key.context_id == message.context_id &&
         (key.source == any_source || key.source == message.source) &&
         (key.tag == Envelope::open_tag || key.tag == message.tag);
}

template <class T, class Test>
T* take_first(std::vector<T*>& list, Test test) {
  const auto found = std::ranges::find_if(list, test);
  if (found == list.end()) return nullptr;
  T* const taken = *found;
  list.erase(found);
  return taken;
}

/// Drives the matcher beside the two plain lists by which MPI defines the order.
class Comparison {
 public:
  void arrive(const Envelope& message) {
    Request* const expected =
        take_first(posted_, [&](auto* r) { return matches(r->key, message); });
    RC_ASSERT(matcher_.take_receive(message) == expected);
    if (expected != nullptr) return;
    UnexpectedMessage& unexpected = messages_.emplace_back();
    unexpected.envelope = message;
    matcher_.add(unexpected);
    unexpected_.push_back(&unexpected);
  }

  void receive(const Envelope& key) {
    UnexpectedMessage* const expected =
        take_first(unexpected_, [&](auto* a) { return matches(key, a->envelope); });
    RC_ASSERT(matcher_.find_unexpected(key) == expected);
    if (expected != nullptr) return matcher_.remove(*expected);
    Request& request = requests_.emplace_back();
    request.key = key;
    matcher_.post(request);
    posted_.push_back(&request);
  }

  void cancel(std::size_t choice) {
    if (posted_.empty()) return;
    Request* const victim = posted_[choice % posted_.size()];
    matcher_.unpost(*victim);
    std::erase(posted_, victim);
  }

 private:
  Matcher matcher_;
  std::deque<Request> requests_;
  std::deque<UnexpectedMessage> messages_;
  std::vector<Request*> posted_;
  std::vector<UnexpectedMessage*> unexpected_;
};

int below(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

TEST(Matcher, KeepsTheOrderOfTwoPlainLists) {
  EXPECT_TRUE(rc::check([] {
    Comparison comparison;
    const int tags = 1 + below(60);
    // Lopsided phases build queues long enough for the tables to grow.
    for (int phase = 0; phase < 4; ++phase) {
      const int arrivals_in_ten = below(11);
      for (int step = below(150); step > 0; --step) {
        Envelope envelope{static_cast<std::uint32_t>(below(2)), Rank{below(3)},
                          static_cast<std::uint64_t>(below(tags))};
        if (below(10) < arrivals_in_ten) {
          comparison.arrive(envelope);
          continue;
        }
        if (below(4) == 0) envelope.source = any_source;
        if (below(4) == 0) envelope.tag = Envelope::open_tag;
        comparison.receive(envelope);
        if (below(10) == 0) comparison.cancel(below(1000));
      }
    }
  }));
}

}  // namespace
}  // namespace weft::impl

// Barriers, fan-in and fan-out, and the broadcast whose receivers do not know the root.
#include "api/fixture.hpp"

namespace weft::test {
namespace {

class Fans : public Api {
 protected:
  /// `late` enters only once `waiting` has seen that its own request cannot complete.
  void expect_to_wait(Rank waiting, Rank late, const auto& enter) const {
    if (me == late && late != waiting) static_cast<void>(world.receive<int>(waiting));
    Request request = enter();
    if (me == waiting && late != waiting) {
      for (int poll = 0; poll < 20; ++poll) EXPECT_FALSE(request.test()) << "without " << late;
      world.send(0, late);
    }
    request.wait();
  }
};

TEST_F(Fans, Barrier) {
  for (int late = 0; late < ranks; ++late) {
    expect_to_wait(Rank{(2 * late + 1) % ranks}, Rank{late}, [&] { return world.ibarrier(); });
    world.barrier();
  }
}

TEST_F(Fans, Fanin) {
  for (int late = 0; late < ranks; ++late) {
    const Rank root{(2 * late + 1) % ranks};
    expect_to_wait(root, Rank{late}, [&] { return world.ifanin(root); });
    world.fanin(root);
  }
}

TEST_F(Fans, Fanout) {
  for (int waiting = 0; waiting < ranks; ++waiting) {
    const Rank root{(2 * waiting + 1) % ranks};
    expect_to_wait(Rank{waiting}, root, [&] { return world.ifanout(root); });
    world.fanout(root);
  }
}

TEST_F(Fans, PersistentOnesMakeABarrier) {
  Request in = world.persistent_fanin(last);
  Request out = world.persistent_fanout(last);
  for (int round = 0; round < 3; ++round) {
    if (me != last) world.send(round, last);
    in.start();
    in.wait();
    if (me == last) {
      for (int rank = 0; rank < last; ++rank) EXPECT_EQ(world.receive<int>(Rank{rank}), round);
    }
    out.start();
    out.wait();
  }
}

TEST_F(Fans, RefuseARootThatDoesNotExist) {
  EXPECT_ERROR(root, "weft::fanin on rank", world.fanin(Rank{ranks}));
  EXPECT_ERROR(root, "weft::ifanout on rank", world.ifanout(any_source));
}

TEST_F(Fans, BcastFromAnyTellsTheRoot) {
  for (int root = 0; root < ranks; ++root) {
    const Ints sent = count_from(root, root % 2 == 0 ? 3 : 50'000);
    Ints data = me == root ? sent : Ints(sent.size());
    EXPECT_EQ(world.bcast_from_any(data, me == root), root);
    EXPECT_EQ(data, sent);

    data.resize(me == root ? sent.size() : 0);
    EXPECT_EQ(world.bcast_from_any(resizing(data), me == root), root);
    EXPECT_EQ(data, sent);
  }
}

TEST_F(Fans, BcastFromAnyFailsEverywhereWithoutExactlyOneRoot) {
  int value = me;
  EXPECT_ERROR(root, "no rank says", world.bcast_from_any(value, false));
  if (ranks > 1) {
    EXPECT_ERROR(root, "ranks 0 and " + std::to_string(last), world.bcast_from_any(value, true));
  }
  EXPECT_EQ(value, me);
}

}  // namespace
}  // namespace weft::test

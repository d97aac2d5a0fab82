// The collectives that move data, against a sequential reference. The parameter picks the v form.
#include <chrono>
#include <thread>

#include "api/fixture.hpp"
#include "api/reference.hpp"
#include "api/trial.hpp"

namespace weft::test {
namespace {

class Movement : public Api, public testing::WithParamInterface<bool> {
 protected:
  static bool is_v() { return GetParam(); }
  static std::size_t size(const Case& c, int label) {
    return is_v() ? uneven(c.count, label) : c.count;
  }

  /// For the calls in which each rank has one block.
  [[nodiscard]] Sizes counts(const Case& c) const {
    return sizes_of(ranks, [&](int rank) { return size(c, rank); });
  }
  static Words block_of(const Case& c, int rank) { return block(rank, 0, size(c, rank)); }
  [[nodiscard]] Words all_blocks(const Case& c) const {
    return joined(ranks, [&](int rank) { return block_of(c, rank); });
  }
  [[nodiscard]] Words own_block_in_place(const Case& c) const {
    return joined(ranks,
                  [&](int rank) { return rank == me ? block_of(c, me) : blanks(size(c, rank)); });
  }
  [[nodiscard]] Trial gathering(const Case& c, bool receives) const {
    Words all = all_blocks(c);
    Words before = c.in_place ? own_block_in_place(c) : blanks(all.size());
    Words after = receives ? std::move(all) : before;
    return {c, me, block_of(c, me), std::move(before), std::move(after)};
  }
};

INSTANTIATE_TEST_SUITE_P(, Movement, testing::Bool(),
                         [](const auto& form) { return form.param ? "Uneven" : "Equal"; });

TEST_F(Api, BarrierHoldsEveryRankUntilTheLastArrives) {
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
  for (const Form form : {Form::blocking, Form::nonblocking, Form::persistent}) {
    for (int late = 0; late < ranks; ++late) {
      Request persistent = form == Form::persistent ? world.persistent_barrier() : Request{};
      if (me == late) std::this_thread::sleep_for(std::chrono::milliseconds{2});
      auto last_arrival = now();
      if (form == Form::blocking) world.barrier();
      if (form == Form::nonblocking) world.ibarrier().wait();
      if (form == Form::persistent) persistent.start();
      persistent.wait();
      const auto departure = now();
      world.allreduce(last_arrival, max);
      EXPECT_GE(departure, last_arrival);
    }
  }
}

TEST_F(Api, Bcast) {
  for_each_case(ranks, {.root = true, .in_place = false}, [&](const Case& c) {
    const Words data = block(c.root, 0, c.count);
    Trial t{c, me, {}, me == c.root ? data : blanks(c.count), data};
    RUN_TRIAL(t, world, bcast, t.out(), c.root);
  });
}

TEST_P(Movement, Gather) {
  for_each_case(ranks, {.root = true}, [&](const Case& c) {
    const Sizes sizes = counts(c);
    Trial t = gathering(c, me == c.root);
    if (!is_v() && !c.in_place) RUN_TRIAL(t, world, gather, t.in(), t.out(), c.root);
    if (!is_v() && c.in_place) RUN_TRIAL(t, world, gather, t.out(), c.root);
    if (is_v() && !c.in_place) RUN_TRIAL(t, world, gatherv, t.in(), blocks(t.out(), sizes), c.root);
    if (is_v() && c.in_place) RUN_TRIAL(t, world, gatherv, blocks(t.out(), sizes), c.root);
  });
}

TEST_P(Movement, Allgather) {
  for_each_case(ranks, {}, [&](const Case& c) {
    const Sizes sizes = counts(c);
    Trial t = gathering(c, true);
    if (!is_v() && !c.in_place) RUN_TRIAL(t, world, allgather, t.in(), t.out());
    if (!is_v() && c.in_place) RUN_TRIAL(t, world, allgather, t.out());
    if (is_v() && !c.in_place) RUN_TRIAL(t, world, allgatherv, t.in(), blocks(t.out(), sizes));
    if (is_v() && c.in_place) RUN_TRIAL(t, world, allgatherv, blocks(t.out(), sizes));
  });
}

TEST_P(Movement, Scatter) {
  for_each_case(ranks, {.root = true}, [&](const Case& c) {
    const Sizes sizes = counts(c);
    if (c.in_place) {
      const Words after = me == c.root ? all_blocks(c) : own_block_in_place(c);
      Trial t{c, me, {}, me == c.root ? after : blanks(after.size()), after};
      if (!is_v()) RUN_TRIAL(t, world, scatter, t.out(), c.root);
      if (is_v()) RUN_TRIAL(t, world, scatterv, blocks(t.out(), sizes), c.root);
    } else {
      Trial t{c, me, me == c.root ? all_blocks(c) : Words{}, blanks(sizes[me]), block_of(c, me)};
      if (!is_v()) RUN_TRIAL(t, world, scatter, t.in(), t.out(), c.root);
      if (is_v()) RUN_TRIAL(t, world, scatterv, blocks(t.in(), sizes), t.out(), c.root);
    }
  });
}

TEST_P(Movement, Alltoall) {
  for_each_case(ranks, {}, [&](const Case& c) {
    // In place, two ranks must send each other the same amount.
    const auto between = [&](int from, int to) {
      return size(c, from + (c.in_place ? to : 2 * to));
    };
    const Sizes sent = sizes_of(ranks, [&](int to) { return between(me, to); });
    const Sizes got = sizes_of(ranks, [&](int from) { return between(from, me); });
    const Words input = joined(ranks, [&](int to) { return block(me, to, sent[to]); });
    const Words after = joined(ranks, [&](int from) { return block(from, me, got[from]); });
    Trial t{c, me, input, c.in_place ? input : blanks(after.size()), after};
    if (!is_v() && !c.in_place) RUN_TRIAL(t, world, alltoall, t.in(), t.out());
    if (!is_v() && c.in_place) RUN_TRIAL(t, world, alltoall, t.out());
    if (is_v() && c.in_place) RUN_TRIAL(t, world, alltoallv, blocks(t.out(), got));
    if (is_v() && !c.in_place) {
      RUN_TRIAL(t, world, alltoallv, blocks(t.in(), sent), blocks(t.out(), got));
    }
  });
}

/// A graph with repeated edges and loops, in which rank 3 sends to nobody.
class Neighbors : public Movement {
 protected:
  struct Edge {
    int from;
    int number;  // among those that leave `from`
  };

  Neighbors() {
    std::vector<Rank> sources;
    for (int from = ranks - 1; from >= 0; --from) {
      for (int number = 0; const Rank to : destinations_of(from)) {
        if (to == me) {
          incoming.push_back({from, number});
          sources.emplace_back(from);
        }
        ++number;
      }
    }
    graph = world.graph(sources, destinations_of(me));
  }

  [[nodiscard]] std::vector<Rank> destinations_of(int from) const {
    const auto ahead = [&](int distance) { return Rank{(from + distance) % ranks}; };
    if (from == 3) return {};
    if (from % 2 == 0) return {ahead(1), ahead(2), ahead(1)};
    return {ahead(0), ahead(1)};
  }

  std::vector<Edge> incoming;
  Communicator graph;
};

INSTANTIATE_TEST_SUITE_P(, Neighbors, testing::Bool(),
                         [](const auto& form) { return form.param ? "Uneven" : "Equal"; });

TEST_P(Neighbors, Allgather) {
  for_each_case(ranks, {.in_place = false}, [&](const Case& c) {
    const Sizes got = sizes_of(incoming.size(), [&](int i) { return size(c, incoming[i].from); });
    const Words after = joined(got.size(), [&](int i) { return block_of(c, incoming[i].from); });
    Trial t{c, me, block_of(c, me), blanks(after.size()), after};
    if (!is_v()) RUN_TRIAL(t, graph, neighbor_allgather, t.in(), t.out());
    if (is_v()) RUN_TRIAL(t, graph, neighbor_allgatherv, t.in(), blocks(t.out(), got));
  });
}

TEST_P(Neighbors, Alltoall) {
  for_each_case(ranks, {.in_place = false}, [&](const Case& c) {
    const auto along = [&](Edge e) { return block(e.from, e.number, size(c, e.from + e.number)); };
    const Sizes sent =
        sizes_of(graph.destinations().size(), [&](int i) { return size(c, me + i); });
    const Sizes got = sizes_of(incoming.size(), [&](int i) { return along(incoming[i]).size(); });
    const Words after = joined(got.size(), [&](int i) { return along(incoming[i]); });
    Trial t{c, me, joined(sent.size(), [&](int i) { return along({me, i}); }), blanks(after.size()),
            after};
    if (!is_v()) RUN_TRIAL(t, graph, neighbor_alltoall, t.in(), t.out());
    if (is_v()) RUN_TRIAL(t, graph, neighbor_alltoallv, blocks(t.in(), sent), blocks(t.out(), got));
  });
}

}  // namespace
}  // namespace weft::test

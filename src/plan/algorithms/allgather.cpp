#include <algorithm>
#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/recursive_exchange.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {
namespace {

// `count` blocks from `first` on, round the ring: up to the end of the buffer, then from its start.
std::array<Slice, 2> arc(const Blocks& blocks, int size, int first, int count) {
  const int before_end = std::min(count, size - first);
  return {blocks.run({first, before_end}), blocks.run({0, count - before_end})};
}

// A member's own block may be shorter than its room. The others wait for it even if it is empty.
void send_own(PlanBuilder& plan, Slice in, Slice room, Rank to) {
  in.size == 0 && room.size != 0 ? plan.send_token(to) : plan.send(in, to);
}

// The local copy comes last, so that it overlaps the messages.
void allgather_direct(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out) {
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) {
    send_own(plan, in, out[team.self()], team[ring.ahead(turn)]);
  }
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.recv(out[ring.behind(turn)], team[ring.behind(turn)]);
  }
  plan.copy(out[team.self()], in);
}

// Each round multiplies the blocks that a member holds, from its own on, by the radix. They go
// straight to their places, so there is no final rotation; a run that wraps takes two messages.
void allgather_bruck(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int radix) {
  const Ring ring{team};
  const int size = team.size();
  plan.copy(out[team.self()], in);
  for_each_power(size, radix, [&](int held) {
    for_each_multiple(size, radix, held, [&](int distance) {
      const int count = std::min(held, size - distance);
      const int source = ring.ahead(distance);
      for (const Slice run : arc(out, size, team.self(), count)) {
        plan.send(run, team[ring.behind(distance)]);
      }
      for (const Slice run : arc(out, size, source, count)) plan.recv(run, team[source]);
    });
  });
}

constexpr auto allgather_records = std::to_array<Algorithm>({
    {Collective::allgather,
     "recursive_king",
     {.radices = 1, .is_whole = true},
     [](auto& plan, auto& call) {
       allgather_recursive(plan, call.team, call.in(), call.outputs(), call.radix);
     },
     [](auto& cost, auto& call) {
       cost.touch(call.bytes);
       cost.recursive_gather(call.radix, call.bytes);
     }},
    {Collective::allgather,
     "bruck",
     {.radices = 1, .is_whole = true},
     [](auto& plan, auto& call) {
       allgather_bruck(plan, call.team, call.in(), call.outputs(), call.radix);
     },
     [](auto& cost, auto& call) {
       cost.touch(call.bytes);
       cost.shifts(call.radix, call.bytes, Use::keep, Trend::growing);
     }},
    {Collective::allgather,
     "ring",
     {.is_linear = true, .serves_v_form = true, .is_elastic = true, .most_ranks = most_on_ring},
     [](auto& plan, auto& call) { allgather_ring(plan, call.team, call.in(), call.outputs()); },
     [](auto& cost, auto& call) {
       cost.ring(call.bytes, Use::keep);
       cost.touch(call.bytes);
     }},
    {Collective::allgather,
     "direct",
     {.is_linear = true, .serves_v_form = true, .is_elastic = true},
     [](auto& plan, auto& call) { allgather_direct(plan, call.team, call.in(), call.outputs()); },
     [](auto& cost, auto& call) { cost.swap_blocks(call.ranks, call.bytes); }},
});

}  // namespace

// Every link carries every block once, and only neighbours talk.
void allgather_ring(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                    std::optional<int> complete) {
  const Ring ring{team};
  const Rank next = ring.ahead(1) == complete ? no_rank : team[ring.ahead(1)];
  const Rank previous = team.self() == complete ? no_rank : team[ring.behind(1)];
  for (int turn = 1; turn < team.size(); ++turn) {
    if (turn == 1) send_own(plan, in, out[team.self()], next);
    if (turn != 1) plan.send(out[ring.behind(turn - 1)], next);
    plan.recv(out[ring.behind(turn)], previous);
  }
  plan.copy(out[team.self()], in);
}

// Proxies collect their runs' blocks, swap ever longer runs, and hand out what the others lack.
void allgather_recursive(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                         int radix, std::optional<int> complete) {
  const Rank skipped = complete ? team[*complete] : no_rank;
  const auto to = [&](Rank rank) { return rank == skipped ? no_rank : rank; };
  const auto from = [&](Rank rank) { return team.self() == complete ? no_rank : rank; };
  const auto lacked_by = [&](int member) {
    return arc(out, team.size(), member + 1, team.size() - 1);
  };
  const Folding folding{team, radix};
  const Members run = folding.run();
  plan.copy(out[team.self()], in);
  if (!folding.is_proxy()) {
    plan.send(in, to(team[run.first]));
    for (const Slice rest : lacked_by(team.self())) plan.recv(rest, from(team[run.first]));
    return;
  }
  for (int member = run.first + 1; member < run.end(); ++member) {
    plan.recv(out[member], from(team[member]));
  }
  for_each_round(folding.proxies(), radix, [&](const Round& round) {
    const auto held_by = [&](int peer) {
      return out.run(folding.members_of(round.heard_by(peer)));
    };
    const Ring ring{round.row};
    for (int turn = 1; turn < radix; ++turn) {
      plan.send(held_by(round.row.self()), to(round.row[ring.ahead(turn)]));
      plan.recv(held_by(ring.behind(turn)), from(round.row[ring.behind(turn)]));
    }
  });
  for (int member = run.first + 1; member < run.end(); ++member) {
    for (const Slice rest : lacked_by(member)) plan.send(rest, to(team[member]));
  }
}

constinit const std::span<const Algorithm> allgather_algorithms = allgather_records;

}  // namespace weft::impl

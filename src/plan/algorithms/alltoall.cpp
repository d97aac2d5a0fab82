#include <algorithm>
#include <array>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {
namespace {

// A block that must go d members ahead makes one hop for each digit of d, packed with all others
// that make the same hop: (radix - 1) log n messages in place of n.
void hop_by_digits(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out,
                   int radix, const auto& shift) {
  const Ring ring{team};
  const std::size_t block_size = in[0].size;
  std::vector<Slice> by_distance(team.size());
  for (int distance = 0; distance < team.size(); ++distance) {
    by_distance[distance] = in[ring.ahead(distance)];
  }
  for_each_power(team.size(), radix, [&](int power) {
    for_each_multiple(team.size(), radix, power, [&](int hop) {
      std::vector<int> hopping;
      for (int distance = hop; distance < team.size(); ++distance) {
        if (distance / power % radix == hop / power) hopping.push_back(distance);
      }
      const Slice outgoing = plan.scratch(hopping.size() * block_size);
      const Slice incoming = plan.scratch(outgoing.size);
      for (std::size_t place = 0; place < hopping.size(); ++place) {
        Slice& block = by_distance[hopping[place]];
        plan.copy(outgoing.part(place * block_size, block_size), block);
        block = incoming.part(place * block_size, block_size);
      }
      shift(outgoing, team[ring.ahead(hop)], incoming, team[ring.behind(hop)]);
    });
  });
  for (int distance = 0; distance < team.size(); ++distance) {
    plan.copy(out[ring.behind(distance)], by_distance[distance]);
  }
}

// Not in place. The local copy comes last, so that it overlaps the messages.
void alltoall_direct(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.send(in[ring.ahead(turn)], team[ring.ahead(turn)]);
  }
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.recv(out[ring.behind(turn)], team[ring.behind(turn)]);
  }
  plan.copy(out[team.self()], in[team.self()]);
}

// Two members swap in the round that their numbers add up to. Both reach it without waiting for a
// later round, so neither the window nor the few buffers of a call in place can deadlock.
// The messages are those of `alltoall_direct`, so the two can serve the same call.
void alltoall_pairwise(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out,
                       int window) {
  std::size_t longest = 0;
  for (int member = 0; member < team.size(); ++member) {
    if (member != team.self()) longest = std::max(longest, in[member].size);
  }
  Staging staging{plan, longest};
  std::vector<std::array<StepIndex, 2>> swaps;
  for (int round = 0; round < team.size(); ++round) {
    const int partner = round - team.self() + (round < team.self() ? team.size() : 0);
    if (partner == team.self() || in[partner].size + out[partner].size == 0) continue;
    const Slice outgoing =
        in[partner] == out[partner] ? staging.next(in[partner].size) : in[partner];
    plan.copy(outgoing, in[partner]);
    swaps.push_back({plan.send(outgoing, team[partner]), plan.recv(out[partner], team[partner])});
    if (std::ssize(swaps) <= window) continue;
    for (const StepIndex step : swaps.back()) plan.after(step, swaps[swaps.size() - 1 - window]);
  }
  plan.copy(out[team.self()], in[team.self()]);
}

void alltoall_bruck(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out,
                    int radix) {
  hop_by_digits(plan, team, in, out, radix,
                [&](Slice outgoing, Rank to, Slice incoming, Rank from) {
                  plan.send(outgoing, to);
                  plan.recv(incoming, from);
                });
}

// All members lay out their scratch alike, so each knows where its hop belongs in the other's.
void alltoall_bruck_remote(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out,
                           int radix) {
  plan.expose_scratch();
  hop_by_digits(plan, team, in, out, radix,
                [&](Slice outgoing, Rank to, Slice incoming, Rank from) {
                  plan.put(incoming, to, outgoing);
                  plan.remote_signal(to, 0);
                  plan.remote_wait(from, 0, {incoming});
                });
}

// Each block goes straight to its place once its owner has said that the place is free. Partners
// come in the order of `alltoall_pairwise`, for the few buffers of a call in place.
void alltoall_onesided(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  constexpr std::uint16_t is_free = 0;
  constexpr std::uint16_t is_written = 1;
  plan.expose_output(team.size());
  Staging staging{plan, in[0].size};
  for (int round = 0; round < team.size(); ++round) {
    const int partner = round - team.self() + (round < team.self() ? team.size() : 0);
    if (partner == team.self()) continue;
    const Slice outgoing =
        in[partner] == out[partner] ? staging.next(in[partner].size) : in[partner];
    plan.copy(outgoing, in[partner]);
    plan.remote_signal(team[partner], is_free, {out[partner]});
    plan.remote_wait(team[partner], is_free);
    plan.put(out[team.self()], team[partner], outgoing);
    plan.remote_signal(team[partner], is_written);
    plan.remote_wait(team[partner], is_written, {out[partner]});
  }
  plan.copy(out[team.self()], in[team.self()]);
}

void add_bruck_cost(CostSum& cost, const CostTerms& call) {
  cost.digit_shifts(call.radix, call.bytes);
  cost.touch(call.bytes * call.ranks);
}

constexpr auto alltoall_records = std::to_array<Algorithm>({
    {Collective::alltoall,
     "bruck",
     {.radices = 1, .is_linear = true, .stages_all_blocks = true},
     [](auto& plan, auto& call) {
       alltoall_bruck(plan, call.team, call.inputs(), call.outputs(), call.radix);
     },
     add_bruck_cost},
    {Collective::alltoall,
     "bruck_remote",
     {.radices = 1, .is_linear = true, .is_one_sided = true},
     [](auto& plan, auto& call) {
       alltoall_bruck_remote(plan, call.team, call.inputs(), call.outputs(), call.radix);
     },
     add_bruck_cost},
    {Collective::alltoall,
     "onesided",
     {.is_linear = true, .is_one_sided = true},
     [](auto& plan, auto& call) {
       alltoall_onesided(plan, call.team, call.inputs(), call.outputs());
     },
     [](auto& cost, auto& call) {
       cost.swap_blocks(call.ranks, call.bytes);
       cost.all_pairs(call.ranks, 0, Use::keep);
     }},
    {Collective::alltoall,
     "pairwise",
     {.is_linear = true, .serves_v_form = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       alltoall_pairwise(plan, call.team, call.inputs(), call.outputs(), 1);
     },
     [](auto& cost, auto& call) { cost.swap_blocks(1, call.bytes); }},
    {Collective::alltoall,
     "throttled",
     {.radices = 1, .usual_radix = 8, .is_linear = true, .serves_v_form = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       alltoall_pairwise(plan, call.team, call.inputs(), call.outputs(), call.radix);
     },
     [](auto& cost, auto& call) { cost.swap_blocks(call.radix, call.bytes); }},
    {Collective::alltoall,
     "direct",
     {.is_linear = true, .serves_v_form = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       if (!call.in_place) return alltoall_direct(plan, call.team, call.inputs(), call.outputs());
       alltoall_pairwise(plan, call.team, call.inputs(), call.outputs(), call.team.size());
     },
     [](auto& cost, auto& call) { cost.swap_blocks(call.ranks, call.bytes); }},
});

}  // namespace

constinit const std::span<const Algorithm> alltoall_algorithms = alltoall_records;

}  // namespace weft::impl

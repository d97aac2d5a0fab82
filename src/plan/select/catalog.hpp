// The record of an algorithm, and the catalog of them all. Each record stands beside its algorithm.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "plan/ir/call.hpp"

namespace weft::impl {

class Arguments;
class CostSum;
class PlanBuilder;
struct CostTerms;
struct Cut;
struct Selection;
struct SelectionKey;

enum class Family : std::uint8_t {
  flat,
  /// Runs flat algorithms in stages, on the ranks of a socket, of a node, or of one from each node.
  hierarchical,
  /// Runs straight between pool buffers. Selection cannot know the other ranks' buffers, so it only
  /// marks its own choice as `may_be_mapped`.
  mapped,
  intercommunicator,
};

/// The order in which a reduction combines its operands at radix 2. Reproducible reductions all
/// bracket them as recursive doubling does: neighbours pair up until a power of two is left, and
/// those combine in a perfect binary tree. A binomial tree does so only on a power of two of ranks.
enum class Brackets : std::uint8_t {
  other,
  binomial,
  recursive_doubling,
  left_to_right,
  outward,  ///< from the rank that gets the result: first downwards, then upwards
};

/// How many of a fragment's blocks an algorithm puts in one slot of the bank.
enum class SlotUse : std::uint8_t { no_bank, one_block, block_per_peer, block_per_rank };

/// Every algorithm takes any root, and serves calls in place, even on some ranks only.
struct Traits {
  Family family = Family::flat;
  /// How many radices the algorithm takes: none, one, or one for each of two phases. Each is 2 or
  /// more.
  int radices = 0;
  /// For a user who names the algorithm and no radix.
  int usual_radix = 2;
  /// Operands meet in rank order, as a non-commutative operator needs.
  bool keeps_order = true;
  Brackets brackets = Brackets::other;
  /// It joins blocks into one slice, so a call cannot be cut into fragments.
  bool is_whole = false;
  /// It is quick only if a long call is cut into fragments.
  bool is_pipelined = false;
  /// Some rank's steps, or the hops, grow in proportion to the rank count.
  bool is_linear = false;
  /// It has remote steps, so it serves a whole call and no stage of one.
  bool is_one_sided = false;
  /// Its scratch holds all ranks' blocks at once.
  bool stages_all_blocks = false;
  /// It takes blocks that differ in size, and so is an algorithm of the collective's v form too.
  bool serves_v_form = false;
  /// Every slice is one whole block, so its plan for long blocks serves shorter ones too.
  bool is_elastic = false;
  /// Of a mapped algorithm: all ranks must be in place, or none.
  bool has_own_plan_in_place = false;
  SlotUse slot_use = SlotUse::no_bank;
  /// A stage has one of a slot's counters, and the use of a slot's data only while it lasts.
  bool needs_whole_slot = false;
  int most_ranks = std::numeric_limits<int>::max();

  // For what the fields above cannot say. The reasons are words that follow the algorithm's name.
  std::string_view (*why_unsupported)(const SelectionKey& key) = nullptr;
  std::string_view (*penalty)(const SelectionKey& key) = nullptr;
  /// Of a hierarchy; see `linear_extent`.
  int (*widest_linear_stage)(const SelectionKey& key, const Selection& selection) = nullptr;

  [[nodiscard]] constexpr bool needs_bank() const { return slot_use != SlotUse::no_bank; }
  /// Neither the model nor `weft tune` chooses it: its time leaves out the exposing of memory.
  [[nodiscard]] constexpr bool is_only_on_request() const { return is_one_sided; }
  [[nodiscard]] std::size_t blocks_in_slot(int ranks) const;
};

/// As suits the traits: not at all, to fit the bank, for a pipeline, or to bound a reduction's
/// scratch.
Cut usual_cut(const Traits& traits, const SelectionKey& key);

struct Algorithm {
  using Writer = void (*)(PlanBuilder& plan, const Arguments& call);
  /// Adds what one fragment costs. The simulator checks these closed forms against the real plans.
  using Formula = void (*)(CostSum& cost, const CostTerms& call);
  using Cutter = Cut (*)(const Traits& traits, const SelectionKey& key);

  /// The formula of an algorithm that has no rival, so that nothing depends on its cost.
  static constexpr Formula unrivalled = nullptr;

  constexpr Algorithm(Collective collective, std::string_view spelling, Traits properties,
                      Writer writer, Formula formula, Cutter cutter = usual_cut)
      : kind{collective},
        name{spelling},
        traits{properties},
        write{writer},
        add_cost{formula},
        cut{cutter} {}

  Collective kind;
  std::string_view name;
  Traits traits;
  Writer write;
  Formula add_cost;
  Cutter cut;
};

/// Every collective, each before its v form.
std::vector<Collective> all_collectives();

/// What selection and its rules choose from: the flat algorithms, then the hierarchical ones.
std::span<const Algorithm> algorithms_of(Collective kind);
std::span<const Algorithm> algorithms_of(Collective kind, Family family);
/// Among the former. Fails, with the valid names, if there is none.
const Algorithm& find_algorithm(Collective kind, std::string_view name);

// For a caller that needs these very plans, whatever selection would choose.
extern const Algorithm flat_bank_barrier;
extern const Algorithm flat_bank_allgather;

}  // namespace weft::impl

// Which algorithm serves a call, and in what fragments.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/select/policy.hpp"
#include "plan/select/schedule.hpp"

namespace weft::impl {

/// The outline of a placement.
struct NodeLayout {
  int nodes = 1;
  /// The most and the fewest ranks that a node has, if there are several.
  int widest = 1;
  int narrowest = 1;
  bool is_consecutive = true;
  /// Set only for ranks on one node, since no rank knows another node's sockets.
  bool spans_sockets = false;
  /// How many teams like this one use each node's link at once.
  int teams = 1;
};

/// What every rank knows of a call, or of one stage of a fragment of a hierarchical one. Selection
/// sees nothing else, so all ranks choose alike.
struct SelectionKey {
  Collective kind{};
  int ranks = 1;
  /// The size of each block where they are equal, of the mean block in `allgatherv`, of the whole
  /// vector in `reduce_scatter`, else 0.
  std::size_t bytes = 0;
  std::size_t element = 1;
  bool may_use_bank = false;
  /// Of a reduction: the ranks have no bank after all. It is chosen as if they had, for its bits.
  bool lacks_bank = false;
  bool prefers_single_copy = false;
  bool expects_losses = false;
  bool commutative = true;
  bool is_triggered = false;
  NodeLayout layout;
  const Policy* policy = &default_policy();

  Level level = Level::all;
  /// How many fragments pass through a stage.
  double repeats = 1;
  /// Set only for a mapped algorithm, which runs only if the ranks turn out to agree on it.
  bool in_place = false;
  /// Set where a reduction has to give the bits of another algorithm.
  std::optional<Brackets> brackets;
};

SelectionKey selection_key_of(const Call& call, const TeamInfo& team_info);

/// How a call is cut into fragments, and which ring of the bank they use.
struct Cut {
  BankRing ring = BankRing::none;
  /// 0 leaves the call in one fragment.
  std::size_t fragment_size = 0;
  /// The most that a fragment puts in a slot of that ring.
  std::size_t slot_bytes = 0;

  /// The length of the first fragment of so many bytes.
  [[nodiscard]] std::size_t length(std::size_t bytes) const {
    return fragment_size != 0 && fragment_size < bytes ? fragment_size : bytes;
  }
  [[nodiscard]] std::size_t count(std::size_t bytes) const {
    return bytes == 0 ? 1 : (bytes - 1) / length(bytes) + 1;
  }
  /// The same, with a shorter last fragment counted in part.
  [[nodiscard]] double portions(std::size_t bytes) const {
    return bytes == 0 ? 1 : static_cast<double>(bytes) / static_cast<double>(length(bytes));
  }
};

/// The algorithm must be able to serve the call.
Cut cut_for(const Algorithm& algorithm, const SelectionKey& key);

// For the cuts of records. `WEFT_FRAGMENT_SIZE` overrules the lengths that these are given.
/// Fragments of about `usual` bytes, or one fragment for 0.
Cut in_fragments(const SelectionKey& key, std::size_t usual);
/// Fragments that fit a slot of the bank, of `least` bytes or more if they can be.
Cut in_slots(const Traits& traits, const SelectionKey& key, std::size_t least);
/// Fragments that put `slot_bytes` in a slot of the ring that suits them, if any does.
Cut on_ring(const SelectionKey& key, std::size_t fragment_size, std::size_t slot_bytes);

struct Selection {
  const Algorithm* algorithm = nullptr;
  Cut cut;
  int radix = 2;
  /// Of an algorithm's second phase; 0 for the same as the first.
  int second_radix = 0;
};

/// Gives `recursive_doubling` for a binomial tree on a power of two of ranks, and else `other` for
/// it.
Brackets brackets_of(const Traits& traits, int radix, int ranks);

/// As `WEFT_ALGORITHM` has it, such as `knomial:4`.
std::string spell(const Selection& selection);

/// Why the algorithm cannot serve, in words that follow its name. Empty if it can.
std::string_view why_unsupported(const Algorithm& algorithm, int radix, const SelectionKey& key);

/// The radices that the model and `weft tune` try.
std::span<const int> radices_to_try(const Traits& traits, int ranks);

/// An algorithm at its best radix, as the cost model sees it.
struct Candidate {
  Selection selection;
  /// Predicted, in microseconds. None if the algorithm cannot serve or has no cost formula.
  std::optional<double> time;
  std::string_view why_unsupported;
  /// Why the algorithm is a last resort, however quick. In words that follow its name.
  std::string_view penalty;
};

/// Every algorithm of the call's collective, the one that the model chooses first.
std::vector<Candidate> candidates(const SelectionKey& key);

struct Decision {
  SelectionKey key;
  Selection selection;
  /// Null if the model decided.
  const Rule* rule = nullptr;
  /// The first rule that matched but could not serve, and why.
  const Rule* refused = nullptr;
  std::string_view why_unsupported;
};

Decision decide(const SelectionKey& key);
inline Selection select(const SelectionKey& key) { return decide(key).selection; }

/// The decision for a call, then those for this rank's stages in its first fragment.
using SelectionTrace = std::vector<Decision>;

/// What a hierarchical algorithm needs to select its stages.
struct StageSelection {
  const SelectionKey& key;
  const Selection& selection;
  /// Gets the decision for each of this rank's stages, unless it is null.
  SelectionTrace* trace;
};

/// The size of the largest team, of the call or a stage, in which some plan has a step per rank. 0
/// where all plans grow more slowly than the rank count. It builds no plan.
int linear_extent(const SelectionKey& key, const Selection& selection);

/// For a family that leaves no choice: mapped or intercommunicator. Null if it has no algorithm for
/// the collective with the key's brackets.
const Algorithm* find_in(Family family, const SelectionKey& key);
Selection select_in(Family family, const Call& call, SelectionKey key);

/// If the call asks for an elastic schedule and its algorithm has none, the result is an empty one.
Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info,
                                  SelectionTrace& trace);
/// The schedule of a given selection, which must be able to serve the call.
Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info,
                                  const Selection& selection);
/// The same for what `select_in` gives. A mapped reduction has the brackets of the usual choice.
Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info, Family family);

}  // namespace weft::impl

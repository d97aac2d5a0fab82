// Which algorithm serves a call, and in what fragments.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/select/cutting.hpp"
#include "plan/select/schedule.hpp"
#include "plan/select/selection_key.hpp"

namespace weft::impl {

struct Selection {
  /// A name in the catalog, or that of a hierarchical or mapped algorithm.
  std::string_view algorithm;
  Cut cut;
  int radix = 2;
  /// Of an algorithm's second phase; 0 for the same as the first.
  int second_radix = 0;
};

/// As `WEFT_ALGORITHM` has it, such as `knomial:4`.
std::string spell(Collective kind, const Selection& selection);

/// Why the algorithm cannot serve, in words that follow its name. Empty if it can.
std::string_view why_unsupported(const Algorithm& algorithm, int radix, const SelectionKey& key);

/// An algorithm at its best radix, as the cost model sees it.
struct Candidate {
  const Algorithm* algorithm = nullptr;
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

Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info,
                                  SelectionTrace& trace);
/// The schedule of a given selection, which must be able to serve the call.
Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info,
                                  const Selection& selection);

}  // namespace weft::impl

// Which algorithm serves a call, and in what fragments.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/cutting.hpp"
#include "plan/facts.hpp"
#include "plan/schedule.hpp"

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
std::string_view obstacle(const Algorithm& algorithm, int radix, const Facts& facts);

/// An algorithm at its best radix, as the cost model sees it.
struct Candidate {
  const Algorithm* algorithm = nullptr;
  Selection selection;
  /// Predicted, in microseconds. None for one that cannot serve or that the model does not know.
  std::optional<double> time;
  std::string_view obstacle;
  /// Why it is chosen only when no other can be, however quick. In words that follow its name.
  std::string_view drawback;
};

/// Every algorithm of the call's collective, the one that the model chooses first.
std::vector<Candidate> candidates(const Facts& facts);

struct Decision {
  Facts facts;
  Selection selection;
  /// Null if the model decided.
  const Rule* rule = nullptr;
  /// The first rule that matched but could not serve, and why.
  const Rule* refused = nullptr;
  std::string_view obstacle;
};

Decision decide(const Facts& facts);
inline Selection select(const Facts& facts) { return decide(facts).selection; }

/// The decision for a call, then those for this rank's stages in its first fragment.
using Account = std::vector<Decision>;

Ref<const Schedule> make_schedule(const Call& call, const Party& party, Account& account);
/// The schedule of a given selection, which must be able to serve the call.
Ref<const Schedule> make_schedule(const Call& call, const Party& party, const Selection& selection);

}  // namespace weft::impl

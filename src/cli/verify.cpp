// `weft verify`: proves the algorithms, and what selection makes of them.
#include "cli/verify.hpp"

#include <array>
#include <cstdio>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "plan/hierarchy.hpp"
#include "plan/verifier/survey.hpp"

namespace weft::cli {
namespace {

using impl::Algorithm;

constexpr int most_verified_ranks = 256;

std::set<int> parse_rank_counts(const std::string& text) {
  const auto refuse = [&] {
    throw Failure{Failure::bad_usage,
                  "--ranks is '{}', but must list counts or ranges from 1 to {}, as in 1-8,13",
                  text, most_verified_ranks};
  };
  std::set<int> counts;
  for (const std::string_view range : impl::split(text, ",")) {
    const std::size_t dash = range.find('-');
    const int first = impl::parse_integer<int>(range.substr(0, dash)).value_or(0);
    const int last = dash == std::string_view::npos
                         ? first
                         : impl::parse_integer<int>(range.substr(dash + 1)).value_or(0);
    if (first < 1 || last < first || last > most_verified_ranks) refuse();
    for (int count = first; count <= last; ++count) counts.insert(count);
  }
  if (counts.empty()) refuse();
  return counts;
}

std::vector<const Algorithm*> family_of(impl::Collective kind) {
  std::vector<const Algorithm*> family;
  for (const auto list : {impl::algorithms_of(kind), impl::hierarchies_of(kind)}) {
    for (const Algorithm& algorithm : list) family.push_back(&algorithm);
  }
  return family;
}

struct Subject {
  std::vector<impl::Collective> kinds;
  /// Null for all of each kind, and for what selection makes of them.
  const Algorithm* algorithm = nullptr;
};

// `only` is `all`, a collective, or one algorithm as in `bcast=knomial`.
Subject parse_subject(std::string_view only) try {
  if (only == "all") return {impl::all_collectives()};
  const std::size_t equals = only.find('=');
  const impl::Collective kind = impl::parse_collective(only.substr(0, equals));
  if (equals == std::string_view::npos) return {{kind}};
  return {{kind}, &impl::find_any_algorithm(kind, only.substr(equals + 1))};
} catch (const Error& error) {
  throw Failure{Failure::bad_usage, "{}", error.what()};
}

std::string surveyed_radices(const Algorithm& algorithm) {
  std::string range =
      fmt::format("{}-{}", impl::least_surveyed_radix, impl::greatest_surveyed_radix);
  if (impl::is_hierarchical(algorithm.name)) return range;
  return std::array{std::string{}, range, range + " x " + range}[algorithm.traits.radices];
}

/// Prints a row for each series of calls, and stops a series at its first flaw.
class Survey {
 public:
  Survey(std::set<int> counts, const Judge& judge) : counts_{std::move(counts)}, judge_{judge} {}

  void prove(impl::Collective kind, std::string_view name, std::string_view radices,
             const std::function<std::vector<impl::Scenario>(int ranks)>& calls_on) {
    std::size_t calls = 0;
    std::optional<std::string> flaw;
    for (auto count = counts_.begin(); count != counts_.end() && !flaw; ++count) {
      for (const impl::Scenario& call : calls_on(*count)) {
        flaw = flaw_in(call);
        if (flaw) break;
        ++calls;
        placed += call.placement ? 1 : 0;
      }
    }
    print_row(name_of(kind), name, radices, flaw ? "FAILED" : std::to_string(calls));
    if (flaw) fmt::print("\n{}\n\n", *flaw);
    std::fflush(stdout);
    proved += calls;
    failures += flaw ? 1 : 0;
  }

  static void print_row(std::string_view collective, std::string_view algorithm,
                        std::string_view radices, std::string_view calls) {
    fmt::print("{:22}{:26}{:10}{:>7}\n", collective, algorithm, radices, calls);
  }

  std::size_t proved = 0;
  /// Of those, the ones on several nodes or sockets.
  std::size_t placed = 0;
  int failures = 0;

 private:
  [[nodiscard]] std::optional<std::string> flaw_in(const impl::Scenario& call) const {
    try {
      impl::Cast cast{call};
      const std::optional<impl::Flaw> flaw = judge_(cast);
      if (!flaw) return std::nullopt;
      return fmt::format("{}\n{}", describe(call), flaw->counterexample);
    } catch (const Error& error) {
      return fmt::format("{}\nhas no plan: {}", describe(call), error.what());
    }
  }

  std::set<int> counts_;
  const Judge& judge_;
};

}  // namespace

int verify_with(Options& options, const Judge& judge) {
  std::string ranks = "1-16";
  options.text("--ranks", ranks, "LIST", "The rank counts, as in 1-8,13");
  std::string only = "all";
  options.text("--only", only, "NAME", "One collective, or one algorithm as in bcast=knomial");
  options.parse();
  Survey survey{parse_rank_counts(ranks), judge};
  const Subject subject = parse_subject(only);

  Survey::print_row("collective", "algorithm", "radices", "calls");
  for (const impl::Collective kind : subject.kinds) {
    for (const Algorithm* const algorithm : family_of(kind)) {
      if (subject.algorithm != nullptr && subject.algorithm != algorithm) continue;
      survey.prove(kind, algorithm->name, surveyed_radices(*algorithm),
                   [&](int count) { return calls_forcing(*algorithm, count); });
    }
    if (subject.algorithm != nullptr) continue;
    survey.prove(kind, "(as selected)", "",
                 [&](int count) { return calls_as_selected(kind, count); });
  }
  if (survey.failures != 0) throw Failure{1, "rows with a flaw: {}", survey.failures};
  if (survey.proved == 0)
    throw Failure{1, "{} cannot serve {} ranks, so nothing was proved", only, ranks};
  fmt::print(
      "\nProved {} calls on {} ranks: every root, in place and not, whole and in fragments.\n"
      "{} of them were on uneven placements, over several nodes or sockets.\n"
      "Each gives the right result in operand order, cannot deadlock with no send buffered,\n"
      "and has no unordered access, nor one to a slot that an earlier call still uses.\n",
      survey.proved, ranks, survey.placed);
  return 0;
}

int verify(Options& options) {
  return verify_with(options, [](const impl::Cast& cast) { return impl::verify(cast.ranks); });
}

}  // namespace weft::cli

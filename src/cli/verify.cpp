// `weft verify`: proves the algorithms, and what selection makes of them.
#include "cli/verify.hpp"

#include <array>
#include <atomic>
#include <cstdio>
#include <future>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "cli/progress.hpp"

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
    const auto [from, to] = impl::split_range(range);
    const int first = impl::parse_integer<int>(from).value_or(0);
    const int last = impl::parse_integer<int>(to).value_or(0);
    if (first < 1 || last < first || last > most_verified_ranks) refuse();
    for (int count = first; count <= last; ++count) counts.insert(count);
  }
  if (counts.empty()) refuse();
  return counts;
}

std::vector<const Algorithm*> verified_algorithms_of(impl::Collective kind) {
  std::vector<const Algorithm*> all;
  for (const auto list : {algorithms_of(kind), algorithms_of(kind, impl::Family::mapped)}) {
    for (const Algorithm& algorithm : list) all.push_back(&algorithm);
  }
  return all;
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
  const std::string_view name = only.substr(equals + 1);
  for (const Algorithm& mapped : algorithms_of(kind, impl::Family::mapped)) {
    if (mapped.name == name) return {{kind}, &mapped};
  }
  return {{kind}, &impl::find_algorithm(kind, name)};
} catch (const Error& error) {
  throw Failure{Failure::bad_usage, "{}", error.what()};
}

std::string surveyed_radices(const Algorithm& algorithm) {
  std::string range =
      fmt::format("{}-{}", impl::least_surveyed_radix, impl::greatest_surveyed_radix);
  if (algorithm.traits.family == impl::Family::hierarchical) return range;
  return std::array{std::string{}, range, range + " x " + range}[algorithm.traits.radices];
}

using CallsOn = std::function<std::vector<impl::Scenario>(int ranks)>;

/// Of the calls on one number of ranks, up to the first flaw.
struct Findings {
  std::size_t calls = 0;
  std::size_t placed = 0;
  std::optional<std::string> flaw;
};

/// Prints a row for each series of calls, and the flaw with the fewest ranks if it has any.
class Sweep {
 public:
  Sweep(const std::set<int>& counts, const Verifier& verifier, bool is_triggered)
      : counts_{counts.begin(), counts.end()}, verifier_{verifier}, is_triggered_{is_triggered} {}

  void prove(impl::Collective kind, std::string_view name, std::string_view radices,
             const CallsOn& calls_on) {
    std::size_t calls = 0;
    std::optional<std::string> flaw;
    const std::string activity = fmt::format("proving {}={}", name_of(kind), name);
    for (const Findings& found : examine_on_all_cores(calls_on, activity)) {
      calls += found.calls;
      placed += found.placed;
      if (!flaw) flaw = found.flaw;
    }
    if (is_triggered_ && calls == 0 && !flaw) return;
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
  [[nodiscard]] std::vector<Findings> examine_on_all_cores(const CallsOn& calls_on,
                                                           const std::string& activity) const {
    const Progress progress{activity};
    std::vector<Findings> findings(counts_.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t index = next++; index < counts_.size(); index = next++) {
        const std::vector<impl::Scenario> calls = calls_on(counts_[index]);
        findings[index] = is_triggered_ ? examine(offloaded(calls)) : examine(calls);
      }
    };
    const std::size_t cores = std::thread::hardware_concurrency();
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min(cores, counts_.size())) others.push_back(std::async(work));
    work();
    for (std::future<void>& other : others) other.get();
    return findings;
  }

  [[nodiscard]] Findings examine(const std::vector<impl::Scenario>& calls) const {
    Findings found;
    for (const impl::Scenario& call : calls) {
      found.flaw = flaw_in(call);
      if (found.flaw) break;
      ++found.calls;
      found.placed += call.placement ? 1 : 0;
    }
    return found;
  }

  [[nodiscard]] std::optional<std::string> flaw_in(const impl::Scenario& call) const {
    try {
      impl::Cast cast{call};
      const std::optional<impl::Flaw> flaw = verifier_(cast);
      if (!flaw) return std::nullopt;
      return fmt::format("{}\n{}", describe(call), flaw->counterexample);
    } catch (const Error& error) {
      return fmt::format("{}\nhas no plan: {}", describe(call), error.what());
    }
  }

  std::vector<int> counts_;
  const Verifier& verifier_;
  bool is_triggered_;
};

}  // namespace

int verify_with(Options& options, const Verifier& verifier) {
  std::string ranks = "1-16";
  options.text("--ranks", ranks, "LIST", "The rank counts, as in 1-8,13");
  std::string only = "all";
  options.text("--only", only, "NAME", "One collective, or one algorithm as in bcast=knomial");
  std::string executor = "inline";
  options.choice("--executor", executor, {"inline", "threads", "triggered"},
                 "With triggered, proves the chains that a network card runs");
  options.parse();
  Sweep sweep{parse_rank_counts(ranks), verifier, executor == "triggered"};
  const Subject subject = parse_subject(only);

  Sweep::print_row("collective", "algorithm", "radices", "calls");
  for (const impl::Collective kind : subject.kinds) {
    for (const Algorithm* const algorithm : verified_algorithms_of(kind)) {
      if (subject.algorithm != nullptr && subject.algorithm != algorithm) continue;
      sweep.prove(kind, algorithm->name, surveyed_radices(*algorithm),
                  [&](int count) { return calls_forcing(*algorithm, count); });
    }
    if (subject.algorithm != nullptr) continue;
    sweep.prove(kind, "(as selected)", "",
                [&](int count) { return calls_as_selected(kind, count); });
  }
  if (sweep.failures != 0) throw Failure{1, "rows with a flaw: {}", sweep.failures};
  if (sweep.proved == 0)
    throw Failure{1, "{} cannot serve {} ranks, so nothing was proved", only, ranks};
  fmt::print(
      "\nProved {} calls on {} ranks: every root, in place and not, whole and in fragments.\n"
      "{} of them were on uneven placements, over several nodes or sockets.\n"
      "Each gives the right result in operand order, cannot deadlock with no send buffered,\n"
      "and has no unordered access, nor one to a slot that an earlier call still uses.\n",
      sweep.proved, ranks, sweep.placed);
  return 0;
}

int verify(Options& options) {
  return verify_with(options, [](const impl::Cast& cast) { return impl::verify(cast.ranks); });
}

}  // namespace weft::cli

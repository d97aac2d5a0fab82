// `weft simulate`: each algorithm's predicted time for a call.
#include <cstdio>

#include "cli/call_options.hpp"
#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "plan/simulate/simulator.hpp"

namespace weft::cli {
namespace {

using impl::Prediction;

std::string_view method_of(const Prediction& prediction) {
  if (prediction.method == Prediction::Method::plans) return "plans";
  return prediction.method == Prediction::Method::closed_form ? "closed form" : "first fragment";
}

void print_model(const impl::Model& model) {
  const auto print_link = [](std::string_view name, const impl::LinkCosts& link) {
    fmt::print("{:9}L = {:.3g} us, o = {:.3g} us, G = {:.3g} ns/B, and {:.3g} ns/B at each end\n",
               name, link.latency, link.overhead, link.wire_per_byte * 1000,
               link.processor_per_byte * 1000);
  };
  print_link("node:", model.node);
  print_link("network:", model.network);
  if (model.is_network_shared) fmt::print("All nodes share one link, as under WEFT_NODES.\n");
}

struct Forecast {
  std::string algorithm;
  std::optional<Prediction> prediction;
  std::string note;
};

Forecast forecast(const impl::SimulatedJob& call, const impl::Candidate& candidate,
                  const impl::Selection& chosen) {
  const impl::SelectionKey& key = call.key();
  const impl::Algorithm& algorithm = *candidate.selection.algorithm;
  const Progress progress{fmt::format("simulating {}", algorithm.name)};
  const bool is_chosen = &algorithm == chosen.algorithm;
  impl::Selection selection = is_chosen ? chosen : candidate.selection;
  const std::string name = spell(selection);
  if (candidate.why_unsupported.empty())
    return {name, simulate(call, selection), is_chosen ? "chosen" : ""};
  // A ring that is too long to run still has a closed form, which shows why that is no loss.
  if (key.ranks <= algorithm.traits.most_ranks) {
    return {std::string{algorithm.name}, std::nullopt, std::string{candidate.why_unsupported}};
  }
  selection.cut = cut_for(algorithm, key);
  return {name, simulate(call, selection), std::string{candidate.why_unsupported}};
}

}  // namespace

int simulate(Options& options) {
  const CallOptions given{options, impl::most_simulated_ranks};
  std::string format = "text";
  options.choice("--format", format, {"text", "csv"}, "How to print the table");
  options.parse();
  const impl::SimulatedJob call = given.job();
  const impl::Selection chosen = select(call.key());

  const bool is_text = format == "text";
  if (is_text) {
    fmt::print("{}\n", given.title(call));
    print_model(call.key().policy->model);
    fmt::print("\n{:30}{:>18}  from\n", "algorithm", "predicted");
  } else {
    fmt::print("algorithm,microseconds,from,note\n");
  }
  for (const impl::Candidate& candidate : candidates(call.key())) {
    const auto [name, time, note] = forecast(call, candidate, chosen);
    const std::string_view method = time ? method_of(*time) : "";
    if (is_text) {
      fmt::print("{:30}{:>18}  {}{}{}\n", name, time ? as_time(time->microseconds) : "-", method,
                 method.empty() || note.empty() ? "" : "; ", note);
    } else {
      fmt::print("{},{},{},\"{}\"\n", name, time ? fmt::format("{:.3f}", time->microseconds) : "",
                 method, note);
    }
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace weft::cli

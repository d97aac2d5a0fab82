#include "cli/call_options.hpp"

#include <array>
#include <numeric>

#include "base/text.hpp"
#include "cli/failure.hpp"
#include "plan/lower/lowering.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::cli {
namespace {

constexpr std::string_view longest_block = "1024GiB";

impl::Collective collective_named(const std::string& name) {
  try {
    return impl::parse_collective(name);
  } catch (const Error& error) {
    throw Failure{Failure::bad_usage, "{}", error.what()};
  }
}

}  // namespace

CallOptions::CallOptions(Options& options, int most_ranks) {
  options.argument("collective", collective_, "As weft info --algorithms names it");
  options.count("--ranks,-n", ranks_, most_ranks, "How many ranks make the call (required)");
  options.count("--ranks-per-node", ranks_per_node_, most_ranks,
                "Without it, WEFT_NODES places the ranks, or else they share one node");
  options.flag("--round-robin", is_round_robin_, "Deal the ranks to their nodes in turn");
  options.text("--bytes", bytes_, "SIZE", "The length of one block, as in 4096, 4k or 4KiB");
  options.text("--root", root_, "RANK", "Of a collective that has one");
  options.flag("--non-commutative", is_ordered_, "The operator needs its operands in rank order");
  options.flag("--persistent", is_persistent_,
               "The call is a persistent one past those that get banks");
}

impl::Placement CallOptions::placement() const {
  const int ranks = ranks_.value_or(1);
  const std::vector<int>& nodes = impl::settings().nodes;
  if (ranks_per_node_) {
    return is_round_robin_ ? impl::Placement::round_robin(ranks, (ranks - 1) / *ranks_per_node_ + 1)
                           : impl::Placement::in_blocks(ranks, *ranks_per_node_);
  }
  if (is_round_robin_) throw Failure{Failure::bad_usage, "--round-robin needs --ranks-per-node"};
  if (nodes.empty()) return impl::Placement::in_blocks(ranks, ranks);
  std::vector<int> hosts(ranks);
  for (int rank = 0; rank < ranks; ++rank) hosts[rank] = nodes[rank % nodes.size()];
  return impl::Placement::of(hosts);
}

impl::SimulatedJob CallOptions::job(impl::Offload offload) const {
  using impl::Settings;
  const impl::Collective kind = collective_named(collective_);
  if (!ranks_) throw Failure{Failure::bad_usage, "say how many ranks call, as in --ranks 6"};
  const std::size_t bytes = parse_bytes("--bytes", bytes_, longest_block);
  const int root = parse_rank("--root", root_, *ranks_);
  impl::Call call{.kind = kind,
                  .commutative = !is_ordered_,
                  .lacks_bank = is_persistent_,
                  .root = Rank{has_root(kind) ? root : 0},
                  .block_size = Bytes{only_synchronizes(kind) ? 0 : bytes},
                  .element_size = Bytes{std::gcd(bytes, sizeof(double))}};
  if (fits_card(call, *ranks_)) call.offload = offload;
  const Settings& given = impl::settings();
  impl::Placement places = placement();
  places.sockets = given.sockets;
  impl::Policy policy = impl::job_policy();
  if (ranks_per_node_) policy.model.is_network_shared = false;
  const impl::TeamInfo medium{
      .has_bank = places.widest() > 1 && given.banks > 0 && !given.is_all_network(),
      .prefers_single_copy = given.single_copy == Settings::SingleCopy::always};
  return {call, std::move(places), std::move(policy), medium};
}

std::string CallOptions::title(const impl::SimulatedJob& call) const {
  const auto counted = [](int count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  const impl::Collective kind = call.key().kind;
  const std::string size = as_size(parse_bytes("--bytes", bytes_, longest_block));
  return fmt::format("{}{} on {} on {}", name_of(kind),
                     only_synchronizes(kind) ? "" : " of " + size,
                     counted(call.key().ranks, "rank"), counted(call.placement().nodes(), "node"));
}

int parse_rank(std::string_view flag, const std::string& text, int ranks) {
  const int rank = impl::parse_integer<int>(text).value_or(-1);
  if (rank < 0 || rank >= ranks) {
    throw Failure{Failure::bad_usage, "{} is '{}', but must be a rank from 0 to {}", flag, text,
                  ranks - 1};
  }
  return rank;
}

std::size_t parse_bytes(std::string_view flag, const std::string& text, std::string_view most) {
  const std::optional<std::size_t> bytes = impl::parse_size(text);
  if (!bytes || bytes > impl::parse_size(most)) {
    throw Failure{Failure::bad_usage,
                  "{} is '{}', but must be a size up to {}, as in 4096, 4k, 4K or 4KiB", flag, text,
                  most};
  }
  return *bytes;
}

std::string as_size(std::size_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB"};
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, units[unit]);
}

std::string as_time(double microseconds) { return fmt::format("{:.2f} us", microseconds); }

}  // namespace weft::cli

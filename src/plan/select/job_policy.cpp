#include "plan/select/job_policy.hpp"

#include <boost/crc.hpp>

#include <bit>

#include "base/error.hpp"

namespace weft::impl {

Policy policy_from(const Settings& given, const Tuning& tuning) {
  Policy policy{.rules = parse_forced(given.algorithm),
                .reproducible = given.reproducible,
                .fragment_size = given.fragment_size,
                .fragments_in_flight = static_cast<std::size_t>(given.fragments_in_flight),
                .long_ring = {std::bit_ceil(static_cast<std::size_t>(given.bank_buffers)),
                              given.buffer_size}};
  policy.model = tuning.model;
  policy.rules.insert(policy.rules.end(), tuning.rules.begin(), tuning.rules.end());
  policy.model.is_network_shared = !given.nodes.empty();
  if (given.is_all_network()) policy.model.node = policy.model.network;
  return policy;
}

const Policy& job_policy() {
  // Never destroyed: a program may call Weft from its own exit handlers.
  static const Policy& policy = *new Policy{policy_from(
      settings(), settings().tuning == "none" ? Tuning{} : read_tuning(settings().tuning))};
  return policy;
}

std::string spell_forced(const Policy& policy) {
  std::string text;
  for (const Rule& rule : policy.rules) {
    if (rule.is_forced()) text.append(text.empty() ? "" : ",").append(spell(rule));
  }
  return text.empty() ? "auto" : text;
}

std::string tuning_digest(const Policy& policy) {
  Tuning tuning{policy.model, policy.rules};
  std::erase_if(tuning.rules, [](const Rule& rule) { return rule.is_forced(); });
  const std::string text = format_tuning(tuning);
  boost::crc_32_type sum;
  sum.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", sum.checksum());
}

std::string describe(const Rule& rule) {
  if (rule.is_forced()) return fmt::format("WEFT_ALGORITHM's {}", spell(rule));
  return fmt::format("{} of {}:{}", spell(rule), settings().tuning, rule.line);
}

std::string describe_refusal(const Decision& decision) {
  return fmt::format("{} {}, so it gives way to {} for this {} on {} ranks",
                     describe(*decision.refused), decision.why_unsupported,
                     spell(decision.selection), name_of(decision.key.kind), decision.key.ranks);
}

}  // namespace weft::impl

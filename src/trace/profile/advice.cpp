#include "trace/profile/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "trace/profile/wording.hpp"

namespace weft::impl::profile {
namespace {

/// Of the running time. A smaller cost is not worth a change to the program.
constexpr double worth_advice = 0.1;

/// It does not apply if it concerns no time.
struct Tip {
  Instant concerns = 0;
  std::string text;
};

std::string remedy_for_waiting(const Findings& job) {
  // It is to blame only if it could account for half of the waiting.
  if (!job.late_ranks.empty() && 2 * job.late_ranks.front().late_by * (job.ranks - 1) >= job.late) {
    const LateRank& latest = job.late_ranks.front();
    return fmt::format("Give rank {} less to do before the others reach {}.", latest.rank,
                       spell_call(latest.call, latest.place));
  }
  const Site& worst = *std::ranges::max_element(job.summary.sites, {}, &Site::late);
  return fmt::format(
      "No one rank holds the others up in {}, so {}.", spell_call(worst.call, worst.place),
      job.ended_by.empty() ? "even out each step's work, or synchronise less often"
                           : "they take turns at being late, or wait for each other");
}

Tip on_waiting(const Findings& job) {
  if (job.late == 0) return {};
  std::string text = fmt::format("{} Waiting for late ranks takes {} of the time.",
                                 remedy_for_waiting(job), spell_share(job.share_of(job.late)));
  if (job.summary.is_oversubscribed) {
    text += " Ranks outnumber cores here, so a late rank may only have lacked a core.";
  }
  return {job.late, text};
}

Tip on_long_copies(const Findings& job) {
  const Counters& counters = job.summary.counters;
  const std::uint64_t mapped =
      counters[Total::mapped_read_bytes] + counters[Total::mapped_written_bytes];
  // Both ends count a message's bytes, and only one copies them.
  const bool uses_pool =
      4 * mapped > counters[Total::bytes] || counters[Total::mapped_collectives] != 0;
  if (!job.summary.lacks_shared_heap || uses_pool) return {};
  const auto time = static_cast<Instant>(counters[Total::long_transfer_time]);
  return {time,
          fmt::format("Try weft run --shared-heap, with which a node's ranks copy straight between "
                      "their buffers. Long transfers take {} of the time.",
                      spell_share(job.share_of(time)))};
}

Tip on_short_calls(const Findings& job) {
  constexpr std::uint64_t many_calls = 1000;
  constexpr std::uint64_t short_message = 1024;
  Instant time = 0;
  const Site* worst = nullptr;
  for (const Site& site : job.summary.sites) {
    const bool is_message =
        site.bytes != 0 && site.role != CallRole::file && site.role != CallRole::polls;
    if (!is_message || site.calls < many_calls * site.ranks ||
        site.bytes > short_message * site.calls)
      continue;
    time += site.time - site.late;
    if (worst == nullptr) worst = &site;
  }
  if (worst == nullptr) return {};
  return {
      time,
      fmt::format(
          "Send fewer and longer messages, first in {}. Calls of up to 1 KiB take {} of the time.",
          spell_call(worst->call, worst->place), spell_share(job.share_of(time)))};
}

Tip on_overlap(const Findings& job) {
  if (job.hidden_share().value_or(1) >= 0.5) return {};
  const Instant time = job.exposed - job.polling;
  return {
      time,
      fmt::format("Compute between starting an operation and waiting for it, and leave a core free "
                  "for the engine. Nonblocking work that is not hidden takes {} of the time.",
                  spell_share(job.share_of(time)))};
}

Tip on_polling(const Findings& job) {
  return {job.polling,
          fmt::format("Test less often, or wait: the engine makes progress without tests, and a "
                      "wait shows who is late. Tests and probes take {} of the time.",
                      spell_share(job.share_of(job.polling)))};
}

Tip on_files(const Findings& job) {
  constexpr std::uint64_t short_access = 64 << 10;
  const Counters& counters = job.summary.counters;
  const std::uint64_t bytes =
      counters[Total::storage_read_bytes] + counters[Total::storage_written_bytes];
  const char* const remedy =
      bytes < short_access * counters[Total::storage_accesses]
          ? "Read and write in longer pieces, or with collective calls, which join them."
          : "Compute during file I/O, with its nonblocking calls.";
  return {job.in_files, fmt::format("{} File calls take {} of the time.", remedy,
                                    spell_share(job.share_of(job.in_files)))};
}

}  // namespace

std::vector<std::string> advise(const Findings& findings) {
  std::vector<Tip> tips;
  for (const auto rule :
       {on_waiting, on_long_copies, on_short_calls, on_overlap, on_polling, on_files}) {
    Tip tip = rule(findings);
    if (findings.share_of(tip.concerns) >= worth_advice) tips.push_back(std::move(tip));
  }
  if (tips.empty()) {
    return {
        fmt::format("Nothing stands out: no cost with a known remedy takes {:.0f}% of the time.",
                    100 * worth_advice)};
  }
  std::ranges::stable_sort(tips, std::greater{}, &Tip::concerns);
  std::vector<std::string> sentences(tips.size());
  std::ranges::transform(tips, sentences.begin(), &Tip::text);
  return sentences;
}

}  // namespace weft::impl::profile

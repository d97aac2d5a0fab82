// A summary as it travels between ranks, and the findings as a user's script reads them.
#include <nlohmann/json.hpp>

#include "base/version.hpp"
#include "trace/profile/formats.hpp"

namespace weft::impl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counters, values)

namespace profile {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Suspect, rank, awaited, waited)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankRange, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, call, place, role, is_collective, ranks, callers, calls,
                                   bytes, time, late, unnamed_wait, suspects)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Band, first, last, ranks, run, in_calls, late)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, longest_run, is_oversubscribed, lacks_shared_heap,
                                   counters, bands, sites)

namespace {

using Json = nlohmann::ordered_json;

// Paths and symbols may be any bytes.
constexpr auto replace_bad_bytes = nlohmann::json::error_handler_t::replace;

double in_seconds(Instant time) { return static_cast<double>(time) / 1e9; }

Json list_of(const auto& items, const auto& describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }

Json describe_call(const Site& site) {
  return {{"call", site.call},
          {"calls", site.calls},
          {"bytes", site.bytes},
          {"seconds", in_seconds(site.time)},
          {"waiting_seconds", in_seconds(site.late)}};
}

Json describe_site(const Site& site) {
  Json object = describe_call(site);
  object["site"] = text_or_null(site.place);
  return object;
}

Json describe_late_rank(const LateRank& late) {
  return {{"rank", late.rank},
          {"late_by_seconds", in_seconds(late.late_by)},
          {"call", late.call},
          {"site", text_or_null(late.place)}};
}

Json describe_band(const Band& band) {
  return {{"first", band.first},
          {"last", band.last},
          {"run_seconds", in_seconds(band.run)},
          {"communication_seconds", in_seconds(band.in_calls)},
          {"waiting_seconds", in_seconds(band.late)}};
}

Json describe_counters(const Counters& counters) {
  Json object;
  for (const CounterRow& row : counter_rows) {
    const std::uint64_t value = counters[row.total];
    object[std::string{row.name}] = row.unit == CounterRow::Unit::nanoseconds
                                        ? Json(in_seconds(static_cast<Instant>(value)))
                                        : Json(value);
  }
  return object;
}

}  // namespace

std::string encode(const Summary& summary) {
  return nlohmann::json(summary).dump(-1, ' ', false, replace_bad_bytes);
}

std::optional<Summary> decode(std::string_view text) try {
  return nlohmann::json::parse(text).get<Summary>();
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

std::string as_json(const Findings& findings) {
  const std::optional<double> hidden = findings.hidden_share();
  const Json profile{{"weft_profile", version},
                     {"ranks", findings.ranks},
                     {"missing_ranks", findings.missing_ranks},
                     {"ended_by", text_or_null(findings.ended_by)},
                     {"elapsed_seconds", in_seconds(findings.summary.longest_run)},
                     {"communication_share", findings.share_of(findings.in_calls)},
                     {"seconds",
                      {{"run", in_seconds(findings.run)},
                       {"communication", in_seconds(findings.in_calls)},
                       {"waiting", in_seconds(findings.late)},
                       {"moving", in_seconds(findings.moving)},
                       {"polling", in_seconds(findings.polling)},
                       {"files", in_seconds(findings.in_files)}}},
                     {"nonblocking",
                      {{"hidden_share", hidden ? Json(*hidden) : Json{}},
                       {"hidden_seconds", in_seconds(findings.hidden)},
                       {"exposed_seconds", in_seconds(findings.exposed)}}},
                     {"late_ranks", list_of(findings.late_ranks, describe_late_rank)},
                     {"by_rank", list_of(findings.summary.bands, describe_band)},
                     {"by_call", list_of(findings.calls, describe_call)},
                     {"by_site", list_of(findings.summary.sites, describe_site)},
                     {"counters", describe_counters(findings.summary.counters)},
                     {"advice", findings.advice}};
  return profile.dump(1, ' ', false, replace_bad_bytes) + '\n';
}

}  // namespace profile
}  // namespace weft::impl

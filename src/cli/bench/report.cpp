#include "cli/bench/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/settings.hpp"
#include "base/version.hpp"

namespace weft::cli {
namespace {

constexpr double microseconds_in_second = 1e6;

double gigabytes_a_second(const Measurement& found) {
  return static_cast<double>(found.buffer_bytes) / found.blocking / 1e9;
}

double percent_hidden(double exposed, double started) {
  return 100 * std::max(1 - exposed / started, 0.0);
}

}  // namespace

std::string table_heading(const Circumstances& circumstances) {
  const auto& [ranks, nodes, type, form, meanwhile] = circumstances;
  std::string text =
      fmt::format("{} rank{} on {} node{}, {}, {}, meanwhile {}", ranks, ranks == 1 ? "" : "s",
                  nodes, nodes == 1 ? "" : "s", type, form, meanwhile);
  for (const impl::SettingRow& row : impl::settings().rows()) {
    if (row.value != row.fallback) text += fmt::format(", {}={}", row.name, row.value);
  }
  return fmt::format("{}\n{:20} {:>10} {:>12} {:>8} {:>12} {:>12} {:>8}\n", text, "collective",
                     "bytes", "blocking us", "GB/s", "started us", "exposed us", "overlap");
}

std::string table_row(const Measurement& found) {
  std::string exposed = "-";
  std::string overlap = "-";
  if (found.exposed) {
    exposed = fmt::format("{:.2f}", *found.exposed * microseconds_in_second);
    overlap = fmt::format("{:.0f}%", percent_hidden(*found.exposed, found.started));
  }
  return fmt::format("{:20} {:10} {:12.2f} {:8.3f} {:12.2f} {:>12} {:>8}\n",
                     name_of(found.collective), found.size, found.blocking * microseconds_in_second,
                     gigabytes_a_second(found), found.started * microseconds_in_second, exposed,
                     overlap);
}

std::string as_json(const Circumstances& circumstances, std::span<const Measurement> measurements) {
  using Json = nlohmann::ordered_json;
  Json settings = Json::object();
  for (const impl::SettingRow& row : impl::settings().rows()) {
    if (row.value != row.fallback) settings[row.name] = row.value;
  }
  Json results = Json::array();
  for (const Measurement& found : measurements) {
    Json result{{"collective", name_of(found.collective)},
                {"bytes", found.size},
                {"iterations", found.iterations},
                {"blocking_us", found.blocking * microseconds_in_second},
                {"gb_per_s", gigabytes_a_second(found)},
                {"started_us", found.started * microseconds_in_second}};
    if (found.exposed) {
      result["exposed_us"] = *found.exposed * microseconds_in_second;
      result["overlap_percent"] = percent_hidden(*found.exposed, found.started);
    }
    results.push_back(std::move(result));
  }
  const Json report{{"version", impl::version},     {"ranks", circumstances.ranks},
                    {"nodes", circumstances.nodes}, {"type", circumstances.type},
                    {"form", circumstances.form},   {"meanwhile", circumstances.meanwhile},
                    {"settings", settings},         {"results", results}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace weft::cli

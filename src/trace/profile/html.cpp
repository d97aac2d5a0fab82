#include <fmt/core.h>

#include <algorithm>

#include "base/log.hpp"
#include "trace/profile/formats.hpp"

namespace weft::impl::profile {
namespace {

constexpr std::size_t most_html_rows = 40;

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --late: #d55e00; --moving: #0072b2; --polling: #009e73;
        --files: #cc79a7; --rest: #8883; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; }
h2 { font-size: 1.1rem; margin: 1.8rem 0 .5rem; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .6rem; text-align: right; white-space: nowrap; }
th { border-bottom: 1px solid #888; }
.text { text-align: left; white-space: normal; overflow-wrap: anywhere; width: 100%; }
.bar { display: flex; height: .9rem; min-width: 10rem; background: var(--rest); }
body > .bar { height: 2rem; }
.key { display: inline-block; width: .8em; height: .8em; margin-right: .4em; }
.legend > span { display: inline-block; margin-right: 1.2rem; }
.warning { border-left: 4px solid var(--late); padding-left: .6rem; }
.late { background: var(--late); } .moving { background: var(--moving); }
.polling { background: var(--polling); } .files { background: var(--files); }
.rest { background: var(--rest); }
)";

/// In the order of `parts_of`.
constexpr std::array part_classes{"late", "moving", "polling", "files"};

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view{"&<>\"'"}.find(letter) != std::string_view::npos;
    safe += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string{letter};
  }
  return safe;
}

std::string segment(const char* kind, Instant time, Instant whole) {
  if (time <= 0 || whole <= 0) return "";
  return fmt::format(R"(<span class="{}" style="width:{:.2f}%" title="{}"></span>)", kind,
                     100 * static_cast<double>(time) / static_cast<double>(whole),
                     spell_time(time));
}

std::string bar(const std::string& segments) {
  return R"(<div class="bar">)" + segments + "</div>";
}

std::string legend_entry(const char* kind, std::string_view label) {
  return fmt::format(R"(<span><span class="key {}"></span>{}</span>)", kind, label);
}

std::string plot_time(const Findings& findings) {
  std::string segments;
  std::string legend;
  const auto add = [&](const char* kind, const TimePart& part) {
    if (part.time <= 0) return;
    segments += segment(kind, part.time, findings.run);
    legend += legend_entry(
        kind, fmt::format("{} {}", part.label, spell_share(findings.share_of(part.time))));
  };
  const std::array parts = parts_of(findings);
  for (std::size_t index = 0; index < parts.size(); ++index) add(part_classes[index], parts[index]);
  add("rest", {"the program", findings.run - findings.in_calls});
  return fmt::format("{}\n<p class=\"legend\">{}</p>\n", bar(segments), legend);
}

/// `bars` is empty, or has one for each row below the heading.
std::string as_section(const Table& table, std::span<const std::string> bars = {}) {
  if (table.rows.size() == 1) return "";
  std::string html = fmt::format("<h2>{}</h2>\n<table>\n", escaped(table.title));
  for (std::size_t index = 0; index < table.rows.size(); ++index) {
    const char* const tag = index == 0 ? "th" : "td";
    html += "<tr>";
    if (!bars.empty())
      html += fmt::format("<{0}>{1}</{0}>", tag, index == 0 ? "" : bars[index - 1]);
    for (const std::string& cell : table.rows[index]) {
      const bool is_text = &cell == &table.rows[index].back();
      html +=
          fmt::format("<{0}{1}>{2}</{0}>", tag, is_text ? R"( class="text")" : "", escaped(cell));
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string plot_sites(const Findings& findings, std::string_view noun,
                       std::span<const Site> sites) {
  std::vector<std::string> bars;
  for (const Site& site : sites) {
    const char* const busy = site.role == CallRole::polls  ? "polling"
                             : site.role == CallRole::file ? "files"
                                                           : "moving";
    const Instant longest = sites.front().time;
    bars.push_back(
        bar(segment("late", site.late, longest) + segment(busy, site.time - site.late, longest)));
  }
  return as_section(table_of_sites(findings, noun, sites, most_html_rows), bars);
}

std::string plot_ranks(const Findings& findings) {
  std::string html = fmt::format("<h2>By rank</h2>\n<p class=\"legend\">{}{}{}</p>\n<table>\n",
                                 legend_entry("late", "waiting for a late rank"),
                                 legend_entry("moving", "other time in calls"),
                                 legend_entry("rest", "the program"));
  for (const Band& band : findings.summary.bands) {
    const std::string ranks = band.first == band.last
                                  ? fmt::format("rank {}", band.first)
                                  : fmt::format("ranks {} to {}", band.first, band.last);
    const double share =
        static_cast<double>(band.in_calls) / static_cast<double>(std::max<Instant>(band.run, 1));
    html +=
        fmt::format("<tr><td>{}</td><td class=\"text\">{}</td><td>{} in calls</td></tr>\n", ranks,
                    bar(segment("late", band.late, band.run) +
                        segment("moving", band.in_calls - band.late, band.run)),
                    spell_share(share));
  }
  return html + "</table>\n";
}

}  // namespace

std::string as_html(const Findings& findings) {
  std::string html = fmt::format(R"({0}<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{1}</title>
<style>{2}</style>
<h1>{1}</h1>
)",
                                 html_start, title_of(findings), style);
  for (const std::string& warning : warnings_of(findings)) {
    html += fmt::format("<p class=\"warning\">{}</p>\n", escaped(warning));
  }
  html += fmt::format("<p>{}</p>\n{}", describe_share(findings), plot_time(findings));
  for (const std::string& remark : remarks_of(findings)) html += fmt::format("<p>{}</p>\n", remark);
  html += as_section(table_of_late_ranks(findings)) + plot_ranks(findings);
  html += plot_sites(findings, "call", findings.calls);
  html += plot_sites(findings, "call site", findings.summary.sites);
  html += "<h2>What would help</h2>\n<ul>\n";
  for (const std::string& tip : findings.advice) html += fmt::format("<li>{}</li>\n", escaped(tip));
  return html + "</ul>\n</html>\n";
}

}  // namespace weft::impl::profile

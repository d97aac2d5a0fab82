#include "base/setting_reader.hpp"

#include <sys/stat.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <optional>
#include <sstream>

#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"

namespace weft::impl {
namespace {

constexpr std::string_view setting_prefix = "WEFT_";

std::string text_of(const toml::node& value) {
  if (const auto* const string = value.as_string()) return string->get();
  if (const auto* const integer = value.as_integer()) return std::to_string(integer->get());
  std::ostringstream text;
  text << toml::node_view{value};
  return text.str();
}

SettingSources::Values read_file(const std::string& name) {
  struct stat file{};
  if (::stat(name.c_str(), &file) != 0 && (errno == ENOENT || errno == ENOTDIR)) return {};
  if (S_ISDIR(file.st_mode)) fail(Errc::setting, "{} is a folder, not a file of settings", name);
  try {
    SettingSources::Values values;
    for (const auto& [key, value] : toml::parse_file(name)) values.emplace(key, text_of(value));
    return values;
  } catch (const toml::parse_error& error) {
    fail(Errc::setting, "{}:{}: {}", name, error.source().begin.line, error.description());
  }
}

SettingSources::Values read_environment(const char* const* environment) {
  SettingSources::Values values;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    const std::size_t equals = entry.find('=');
    // As with other programs' variables, an empty one counts as unset.
    if (entry.starts_with(setting_prefix) && equals < entry.size() - 1) {
      values.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return values;
}

std::string file_key(std::string_view name) {
  return lower_case(name.substr(setting_prefix.size()));
}

/// Levenshtein's distance, whatever the case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  const std::string target = lower_case(to);
  std::vector<std::size_t> row(target.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : lower_case(from)) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == target[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

void warn_of_unknown(const SettingSources::Values& given, const std::vector<std::string>& known,
                     std::string_view place, std::vector<std::string>& warnings) {
  for (const auto& entry : given) {
    const std::string& name = entry.first;
    const auto nearest = std::ranges::min_element(known, {}, [&](const std::string& other) {
      return std::pair{edit_distance(name, other), name != other};
    });
    if (*nearest == name) continue;
    warnings.push_back(fmt::format("{}{} is not a setting and is ignored; the nearest is {}", name,
                                   place, *nearest));
  }
}

/// What the program has set before the settings were read.
struct Overrides {
  std::mutex mutex;
  SettingSources::Values values;
  bool are_taken = false;
};

Overrides& overrides() {
  static auto& all = *new Overrides;
  return all;
}

Settings settings_with(const SettingSources::Values& values) {
  SettingSources sources = read_setting_sources(site_file(), environ);
  for (const auto& [name, value] : values) sources.environment[name] = value;
  return Settings{std::move(sources)};
}

Settings fix_settings() {
  const std::lock_guard lock{overrides().mutex};
  Settings fixed = settings_with(overrides().values);
  overrides().are_taken = true;
  return fixed;
}

}  // namespace

std::string site_file() {
  const std::string prefix = installation_prefix();
  return (prefix == "/usr" ? "" : prefix) + "/etc/weft.toml";
}

SettingSources read_setting_sources(const std::string& file_name, const char* const* environment) {
  return {file_name, read_file(file_name), read_environment(environment)};
}

std::optional<std::size_t> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_integer<std::size_t>(text.substr(0, digits));
  const std::string unit = lower_case(text.substr(digits));
  if (!count || unit.empty()) return count;
  const std::size_t power = std::string_view{"kmg"}.find(unit[0]);
  if (power == std::string_view::npos) return std::nullopt;
  if (unit.size() > 1 && unit.substr(1) != "ib") return std::nullopt;
  const std::size_t shift = 10 * (power + 1);
  if (*count > SIZE_MAX >> shift) return std::nullopt;
  return *count << shift;
}

std::size_t SettingReader::position(std::string_view name, std::string_view words,
                                    std::string_view meaning) {
  const std::vector<std::string_view> choices = split(words, "|");
  std::string valid{choices.front()};
  for (std::size_t i = 1; i < choices.size(); ++i) {
    valid += fmt::format("{}{}", i + 1 < choices.size() ? ", " : " or ", choices[i]);
  }
  SettingRow& row = add_row(name, valid, choices.front(), meaning);
  row.kind = SettingRow::Kind::choice;
  row.choices.assign(choices.begin(), choices.end());
  const auto chosen = std::ranges::find(choices, row.value);
  if (chosen == choices.end()) refuse(row);
  return chosen - choices.begin();
}

std::size_t SettingReader::size(std::string_view name, std::string_view fallback,
                                Range<std::string_view> range, std::string_view meaning) {
  SettingRow& row = add_row(name, fmt::format("a size from {} to {}", range.least, range.most),
                            fallback, meaning);
  row.kind = SettingRow::Kind::size;
  const auto value = parse_size(row.value);
  if (!value || value < parse_size(range.least) || value > parse_size(range.most)) refuse(row);
  return *value;
}

int SettingReader::integer(std::string_view name, int fallback, Range<int> range,
                           std::string_view meaning) {
  SettingRow& row =
      add_row(name, fmt::format("a whole number from {} to {}", range.least, range.most),
              std::to_string(fallback), meaning);
  row.kind = SettingRow::Kind::integer;
  const auto value = parse_integer<int>(row.value);
  if (!value || *value < range.least || *value > range.most) refuse(row);
  return *value;
}

std::string SettingReader::text(std::string_view name, std::string_view fallback,
                                std::string_view meaning) {
  return add_row(name, "any text", fallback, meaning).value;
}

SettingReader::Range<int> SettingReader::ports(std::string_view name, std::string_view meaning) {
  const SettingRow& row = add_row(name, "auto or a range such as 50000-50999", "auto", meaning);
  if (row.value == row.fallback) return {0, 0};
  const auto [first, last] = split_range(row.value);
  const int least = parse_integer<std::uint16_t>(first).value_or(0);
  const int most = parse_integer<std::uint16_t>(last).value_or(0);
  if (first == row.value || least == 0 || most < least) refuse(row);
  return {least, most};
}

std::vector<int> SettingReader::list(std::string_view name, std::string_view meaning) {
  const SettingRow& row = add_row(name, "auto or a list such as 0,1,1,0", "auto", meaning);
  std::vector<int> numbers;
  if (row.value == row.fallback) return numbers;
  for (const std::string_view word : split(row.value, ",")) {
    numbers.push_back(parse_integer<int>(word).value_or(-1));
    if (numbers.back() < 0) refuse(row);
  }
  if (std::ssize(numbers) != std::ranges::count(row.value, ',') + 1) refuse(row);
  return numbers;
}

std::vector<std::string> SettingReader::unknown_names() const {
  std::vector<std::string> variables;
  std::vector<std::string> keys;
  for (const SettingRow& row : rows_) {
    variables.push_back(row.name);
    keys.push_back(file_key(row.name));
  }
  std::vector<std::string> warnings;
  warn_of_unknown(sources_.environment, variables, "", warnings);
  warn_of_unknown(sources_.file, keys, " in " + sources_.file_name, warnings);
  return warnings;
}

SettingRow& SettingReader::add_row(std::string_view name, std::string_view valid,
                                   std::string_view fallback, std::string_view meaning) {
  SettingRow row{.name = std::string{name},
                 .valid = std::string{valid},
                 .fallback = std::string{fallback},
                 .meaning = std::string{meaning},
                 .value = std::string{fallback},
                 .source = "default"};
  if (const auto set = sources_.environment.find(name); set != sources_.environment.end()) {
    row.value = set->second;
    row.source = "environment";
  } else if (const auto key = sources_.file.find(file_key(name)); key != sources_.file.end()) {
    row.value = key->second;
    row.source = sources_.file_name;
  }
  return rows_.emplace_back(std::move(row));
}

void SettingReader::refuse(const SettingRow& row) const {
  const std::string what =
      row.source == sources_.file_name ? file_key(row.name) + " in " + row.source : row.name;
  fail(Errc::setting, "{} is '{}', but must be {}", what, row.value, row.valid);
}

const Settings& settings() {
  // Never destroyed: a program may call Weft from its own exit handlers.
  static const Settings& loaded = *new Settings{fix_settings()};
  return loaded;
}

bool are_settings_fixed() {
  const std::lock_guard lock{overrides().mutex};
  return overrides().are_taken;
}

std::vector<SettingRow> current_settings() {
  std::unique_lock lock{overrides().mutex};
  if (!overrides().are_taken) return settings_with(overrides().values).rows();
  lock.unlock();
  return settings().rows();
}

bool override_setting(const std::string& name, const std::string& value) {
  const std::lock_guard lock{overrides().mutex};
  if (overrides().are_taken) return false;
  SettingSources::Values values = overrides().values;
  values[name] = value;
  settings_with(values);
  overrides().values = std::move(values);
  return true;
}

}  // namespace weft::impl

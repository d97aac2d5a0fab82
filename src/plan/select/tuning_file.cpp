#include "plan/select/tuning_file.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/setting_reader.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t longest_tuning_file = 1 << 20;
// Keeps every prediction finite.
constexpr double dearest_cost = 1e9;

template <class Owner, class Value>
struct Field {
  std::string_view key;
  Value Owner::* member;
};

constexpr auto link_tables =
    std::to_array<Field<Model, LinkCosts>>({{"node", &Model::node}, {"network", &Model::network}});
constexpr auto link_fields = std::to_array<Field<LinkCosts, double>>({
    {"latency", &LinkCosts::latency},
    {"overhead", &LinkCosts::overhead},
    {"wire_per_byte", &LinkCosts::wire_per_byte},
    {"processor_per_byte", &LinkCosts::processor_per_byte},
});
constexpr auto model_fields = std::to_array<Field<Model, double>>({
    {"signal_latency", &Model::signal_latency},
    {"wait_overhead", &Model::wait_overhead},
    {"memory_per_byte", &Model::memory_per_byte},
});
constexpr auto interval_fields = std::to_array<Field<Rule, Interval>>(
    {{"bytes", &Rule::bytes}, {"ranks", &Rule::ranks}, {"nodes", &Rule::nodes}});

class TuningReader {
 public:
  explicit TuningReader(std::string_view path) : path_{path} {}

  [[nodiscard]] Tuning read(const toml::table& file) const {
    check_version(file);
    allow(file, {"version", "model", "rule"});
    Tuning tuning;
    if (const toml::node* const model = file.get("model")) read_model(*model, tuning.model);
    if (const toml::node* const rules = file.get("rule")) {
      if (!rules->is_array()) refuse(*rules, "each rule must start with [[rule]]");
      for (const toml::node& rule : *rules->as_array()) {
        tuning.rules.push_back(read_rule(table(rule, "a rule")));
      }
    }
    return tuning;
  }

 private:
  [[noreturn]] void refuse(const toml::node& where, std::string_view why) const {
    fail(Errc::setting, "{}:{}: {}", path_, std::max(where.source().begin.line, 1U), why);
  }

  void check_version(const toml::table& file) const {
    const toml::node* const version = file.get("version");
    if (version == nullptr) {
      refuse(file, fmt::format("a tuning file must start with version = {}", tuning_version));
    }
    if (!version->is_integer()) refuse(*version, "version must be a whole number, without quotes");
    if (version->value_exact<std::int64_t>() != tuning_version) {
      refuse(*version, fmt::format("this Weft reads only version = {}; weft tune writes a new file",
                                   tuning_version));
    }
  }

  void allow(const toml::table& table, const std::vector<std::string_view>& keys) const {
    for (const auto& [key, value] : table) {
      if (std::ranges::find(keys, key.str()) != keys.end()) continue;
      refuse(value,
             fmt::format("'{}' is not a key here; they are {}", key.str(), fmt::join(keys, ", ")));
    }
  }

  [[nodiscard]] const toml::table& table(const toml::node& node, std::string_view what) const {
    if (!node.is_table()) refuse(node, fmt::format("{} must be a table", what));
    return *node.as_table();
  }

  /// Returns what `parse` makes of a key's string, and adds the line number to its error.
  auto word(const toml::table& rule, std::string_view key, auto parse) const {
    const toml::node* const node = rule.get(key);
    if (node == nullptr) refuse(rule, fmt::format("the rule has no {}", key));
    if (!node->is_string()) refuse(*node, fmt::format("{} must be a string", key));
    try {
      return parse(node->as_string()->get());
    } catch (const Error& error) {
      refuse(*node, error.what());
    }
  }

  void read_size(const toml::table& table, std::string_view key, std::size_t& value) const {
    const toml::node* const node = table.get(key);
    if (node == nullptr) return;
    std::optional<std::size_t> size;
    if (const auto text = node->value_exact<std::string_view>()) size = parse_size(*text);
    if (const auto number = node->value_exact<std::int64_t>().value_or(-1); number >= 0) {
      size = number;
    }
    if (!size) {
      refuse(*node, fmt::format(R"({} must be a size, as in 4096, "4k", "4K" or "4KiB")", key));
    }
    value = *size;
  }

  /// Reads those of `fields` that the table has. It may have `keys` too, and nothing else.
  void read_costs(const toml::table& table, const auto& fields, auto& owner,
                  std::vector<std::string_view> keys) const {
    for (const auto& [key, member] : fields) {
      keys.push_back(key);
      const toml::node* const node = table.get(key);
      if (node == nullptr) continue;
      const double cost = node->is_number() ? node->value_or(-1.0) : -1.0;
      if (const bool is_valid = cost >= 0 && cost <= dearest_cost; !is_valid) {
        refuse(*node, fmt::format("{} must be from 0 to {:g} microseconds", key, dearest_cost));
      }
      owner.*member = cost;
    }
    allow(table, keys);
  }

  void read_model(const toml::node& node, Model& model) const {
    const toml::table& costs = table(node, "model");
    read_costs(costs, model_fields, model, {"node", "network"});
    for (const auto& [key, member] : link_tables) {
      if (!costs.contains(key)) continue;
      const toml::table& link = table(*costs.get(key), key);
      read_costs(link, link_fields, model.*member, {"eager_limit"});
      read_size(link, "eager_limit", (model.*member).eager_limit);
    }
  }

  void read_radix(const toml::table& table, std::string_view key, int position, const Rule& rule,
                  int& radix) const {
    const toml::node* const node = table.get(key);
    if (node == nullptr) return;
    if (rule.algorithm->traits.radices < position) {
      refuse(*node, fmt::format("{} takes no {}", rule.algorithm->name, key));
    }
    const std::int64_t value = node->value_exact<std::int64_t>().value_or(0);
    if (value < 2 || value > most_radix) {
      refuse(*node, fmt::format("{} must be a whole number from 2 to {}", key, most_radix));
    }
    radix = static_cast<int>(value);
  }

  [[nodiscard]] Rule read_rule(const toml::table& table) const {
    allow(table, {"collective", "level", "algorithm", "radix", "second_radix", "min_bytes",
                  "max_bytes", "min_ranks", "max_ranks", "min_nodes", "max_nodes"});
    const Collective kind = word(table, "collective", parse_collective);
    const Level level = table.contains("level") ? word(table, "level", parse_level) : Level::all;
    Rule rule = word(table, "algorithm",
                     [&](std::string_view choice) { return parse_rule(kind, level, choice); });
    rule.line = static_cast<int>(table.source().begin.line);
    read_radix(table, "radix", 1, rule, rule.radix);
    read_radix(table, "second_radix", 2, rule, rule.second_radix);
    for (const auto& [name, member] : interval_fields) {
      auto& [least, most] = rule.*member;
      const std::string upper = fmt::format("max_{}", name);
      read_size(table, fmt::format("min_{}", name), least);
      read_size(table, upper, most);
      if (least > most) refuse(*table.get(upper), fmt::format("{} is below min_{}", upper, name));
    }
    return rule;
  }

  std::string_view path_;
};

std::string format_costs(const auto& fields, const auto& owner) {
  std::string text;
  for (const auto& [key, member] : fields) text += fmt::format("{} = {}\n", key, owner.*member);
  return text;
}

std::string format_rule(const Rule& rule) {
  const Algorithm& algorithm = *rule.algorithm;
  std::string text = fmt::format("\n[[rule]]\ncollective = \"{}\"\nlevel = \"{}\"\n",
                                 name_of(algorithm.kind), name_of(rule.level));
  for (const auto& [name, member] : interval_fields) {
    const auto [least, most] = rule.*member;
    if (least != Interval{}.least) text += fmt::format("min_{} = {}\n", name, least);
    if (most != Interval{}.most) text += fmt::format("max_{} = {}\n", name, most);
  }
  text += fmt::format("algorithm = \"{}\"\n", algorithm.name);
  if (algorithm.traits.radices > 0) text += fmt::format("radix = {}\n", rule.radix);
  if (rule.second_radix != 0 && rule.second_radix != rule.radix) {
    text += fmt::format("second_radix = {}\n", rule.second_radix);
  }
  return text;
}

}  // namespace

Tuning read_tuning(const std::string& path) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file{std::fopen(path.c_str(), "re"), close};
  std::string text(longest_tuning_file + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    fail(Errc::setting, "cannot read the tuning file {}: {}", path, std::strerror(errno));
  }
  if (text.size() > longest_tuning_file) {
    fail(Errc::setting, "{} is too long for a tuning file, which has at most 1 MiB", path);
  }
  return parse_tuning(text, path);
}

Tuning parse_tuning(std::string_view text, std::string_view path) {
  try {
    return TuningReader{path}.read(toml::parse(text, path));
  } catch (const toml::parse_error& error) {
    fail(Errc::setting, "{}:{}: {}", path, error.source().begin.line, error.description());
  }
}

std::string format_tuning(const Tuning& tuning) {
  std::string text = fmt::format("version = {}\n\n[model]\n{}", tuning_version,
                                 format_costs(model_fields, tuning.model));
  for (const auto& [key, member] : link_tables) {
    const LinkCosts& link = tuning.model.*member;
    text += fmt::format("\n[model.{}]\n{}eager_limit = {}\n", key, format_costs(link_fields, link),
                        link.eager_limit);
  }
  for (const Rule& rule : tuning.rules) text += format_rule(rule);
  return text;
}

}  // namespace weft::impl

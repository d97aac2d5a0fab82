#include "plan/select/policy.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::impl {
namespace {

constexpr auto level_names = std::to_array<std::string_view>({"all", "socket", "node", "leaders"});

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// What stands before the first `separator`, and what after it if there is one.
std::pair<std::string_view, std::optional<std::string_view>> parted(std::string_view text,
                                                                    char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {trimmed(text), std::nullopt};
  return {trimmed(text.substr(0, at)), trimmed(text.substr(at + 1))};
}

int parse_radix(std::string_view text) {
  const int radix = parse_integer<int>(text).value_or(0);
  if (radix < 2 || radix > most_radix) {
    fail(Errc::setting, "the radix is '{}', but must be a whole number from 2 to {}", text,
         most_radix);
  }
  return radix;
}

Rule parse_entry(std::string_view entry) {
  const auto [subject, choice] = parted(entry, '=');
  if (!choice) {
    fail(Errc::setting,
         "it must read COLLECTIVE=ALGORITHM, as in bcast=knomial:4; weft info --algorithms lists "
         "the choices");
  }
  const auto [collective, level] = parted(subject, '@');
  return parse_rule(parse_collective(collective), level ? parse_level(*level) : Level::all,
                    *choice);
}

}  // namespace

std::string_view name_of(Level level) { return level_names[static_cast<std::size_t>(level)]; }

const Policy& default_policy() {
  // Never destroyed: a program may call Weft from its own exit handlers.
  static const Policy& policy = *new Policy;
  return policy;
}

Collective parse_collective(std::string_view name) {
  std::string names;
  for (const Collective kind : all_collectives()) {
    if (name_of(kind) == name) return kind;
    names.append(names.empty() ? "" : ", ").append(name_of(kind));
  }
  fail(Errc::setting, "'{}' is not a collective; they are {}", name, names);
}

Level parse_level(std::string_view name) {
  const auto* const found = std::ranges::find(level_names, name);
  if (found == level_names.end()) {
    fail(Errc::setting, "'{}' is not a level; they are all, socket, node and leaders", name);
  }
  return static_cast<Level>(found - level_names.begin());
}

Rule parse_rule(Collective kind, Level level, std::string_view choice) {
  const auto [name, radices] = parted(choice, ':');
  const Algorithm& algorithm = find_algorithm(kind, name);
  Rule rule{.algorithm = &algorithm, .level = level, .radix = algorithm.traits.usual_radix};
  if (!radices) return rule;
  const auto [first, second] = parted(*radices, ':');
  if (algorithm.traits.radices < (second ? 2 : 1)) {
    fail(Errc::setting, "{} takes {} radix", name, algorithm.traits.radices == 0 ? "no" : "one");
  }
  rule.radix = parse_radix(first);
  if (second) rule.second_radix = parse_radix(*second);
  return rule;
}

std::vector<Rule> parse_forced(std::string_view text) {
  std::vector<Rule> rules;
  if (trimmed(text) == "auto") return rules;
  const auto subject = [](const Rule& rule) { return std::pair{rule.algorithm->kind, rule.level}; };
  for (const std::string_view entry : split(text, ",")) {
    if (trimmed(entry).empty()) continue;
    try {
      const Rule rule = parse_entry(entry);
      if (const auto twin = std::ranges::find(rules, subject(rule), subject); twin != rules.end()) {
        fail(Errc::setting, "it already has {}", spell(*twin));
      }
      rules.push_back(rule);
    } catch (const Error& error) {
      fail(Errc::setting, "WEFT_ALGORITHM has '{}', but {}", trimmed(entry), error.what());
    }
  }
  std::ranges::sort(rules, {}, subject);
  return rules;
}

std::string spell_choice(const Algorithm& algorithm, int radix, int second_radix) {
  std::string text{algorithm.name};
  if (algorithm.traits.radices > 0) text += fmt::format(":{}", radix);
  if (second_radix != 0 && second_radix != radix) text += fmt::format(":{}", second_radix);
  return text;
}

std::string spell(const Rule& rule) {
  return fmt::format("{}{}={}", name_of(rule.algorithm->kind),
                     rule.level == Level::all ? "" : fmt::format("@{}", name_of(rule.level)),
                     spell_choice(*rule.algorithm, rule.radix, rule.second_radix));
}

}  // namespace weft::impl

#include "boot/terms.hpp"

#include "base/error.hpp"
#include "base/random_word.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "boot/pmi_line.hpp"

namespace weft::impl {
namespace {

// The terms are one line of `name=value` words. Every wire version must be able to read `wire`.
constexpr std::string_view terms_name = "terms";

}  // namespace

void offer_terms(Launcher& launcher, std::span<const Term> more) {
  if (launcher.self() != 0) return;
  std::string terms = fmt::format("wire={} key={}", wire_version, random_word());
  for (const SettingRow& row : settings().rows()) {
    if (!row.shared_value.empty()) terms += fmt::format(" {}={}", row.name, row.shared_value);
  }
  for (const Term& term : more) terms += fmt::format(" {}={}", term.name, term.value);
  launcher.publish(terms_name, terms);
}

std::uint64_t accept_terms(Launcher& launcher, std::span<const Term> more) {
  const PmiLine terms{launcher.lookup(Process{0}, terms_name)};
  const auto require = [&](std::string_view what, std::string_view name, std::string_view own) {
    const std::string_view offered = terms.find(name).value_or("unknown");
    if (offered == own) return;
    fail(Errc::setting, "{} is {} on rank 0 but {} on rank {}, and must be the same on all", what,
         offered, own, launcher.self());
  };
  require("Weft's wire version", "wire", std::to_string(wire_version));
  for (const SettingRow& row : settings().rows()) {
    if (!row.shared_value.empty()) require(row.name, row.name, row.shared_value);
  }
  for (const Term& term : more) require(term.description, term.name, term.value);
  const auto key = parse_integer<std::uint64_t>(terms.word("key"));
  if (!key) fail(Errc::system, "rank 0 published a damaged job key");
  return *key;
}

}  // namespace weft::impl

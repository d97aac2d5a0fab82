#include "process/configuration_check.hpp"

#include "base/error.hpp"
#include "base/integers.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "process/pmi_line.hpp"

namespace weft::impl {
namespace {

// The configuration is one line of `name=value` words. Every wire version must be able to read
// `wire`.
constexpr std::string_view configuration_name = "configuration";

}  // namespace

void publish_configuration(Launcher& launcher, std::span<const SharedValue> more) {
  if (launcher.self() != 0) return;
  std::string configuration = fmt::format("wire={} key={}", wire_version, random_word());
  for (const SettingRow& row : settings().rows()) {
    if (!row.shared_value.empty())
      configuration += fmt::format(" {}={}", row.name, row.shared_value);
  }
  for (const SharedValue& shared : more)
    configuration += fmt::format(" {}={}", shared.name, shared.value);
  launcher.publish(configuration_name, configuration);
}

JobKey check_configuration(Launcher& launcher, std::span<const SharedValue> more) {
  const PmiLine configuration{launcher.lookup(Process{0}, configuration_name)};
  const auto require = [&](std::string_view what, std::string_view name, std::string_view own) {
    const std::string_view offered = configuration.find(name).value_or("unknown");
    if (offered == own) return;
    fail(Errc::setting, "{} is {} on rank 0 but {} on rank {}, and must be the same on all", what,
         offered, own, launcher.self());
  };
  require("Weft's wire version", "wire", std::to_string(wire_version));
  for (const SettingRow& row : settings().rows()) {
    if (!row.shared_value.empty()) require(row.name, row.name, row.shared_value);
  }
  for (const SharedValue& shared : more) require(shared.description, shared.name, shared.value);
  const auto key = parse_integer<JobKey>(configuration.word("key"));
  if (!key) fail(Errc::system, "rank 0 published a damaged job key");
  return *key;
}

}  // namespace weft::impl

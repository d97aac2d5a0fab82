#include "base/setting_sources.hpp"

#include <sys/stat.h>
#include <toml++/toml.h>

#include <cerrno>
#include <sstream>

#include "base/error.hpp"
#include "base/installation.hpp"

namespace weft::impl {
namespace {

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

}  // namespace

std::string site_file() {
  const std::string prefix = installation_prefix();
  return (prefix == "/usr" ? "" : prefix) + "/etc/weft.toml";
}

SettingSources read_setting_sources(const std::string& file_name, const char* const* environment) {
  return {file_name, read_file(file_name), read_environment(environment)};
}

}  // namespace weft::impl

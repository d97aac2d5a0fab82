// Gathers what the site's file and the environment say, as text that nothing has judged yet.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace weft::impl {

struct SettingSources {
  using Values = std::map<std::string, std::string, std::less<>>;

  std::string file_name;
  Values file;         ///< by key, such as `single_copy`
  Values environment;  ///< by variable, such as `WEFT_SINGLE_COPY`
};

inline constexpr std::string_view setting_prefix = "WEFT_";

/// Where this installation's etc/weft.toml is, or would be.
std::string site_file();

/// The file need not exist. `environment` is a null-terminated list of `NAME=value`.
SettingSources read_setting_sources(const std::string& file_name, const char* const* environment);

}  // namespace weft::impl

// Lines for the user on stderr. Each starts with `weft: ` and goes out in one write, so that those
// of several ranks and threads do not mix.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace weft::impl {

/// A message may quote the user's text, which must not start a new line or steer the terminal.
std::string printable(std::string_view text);

/// Only the first line starts with `weft: `.
[[gnu::cold]] void log_lines(std::span<const std::string> lines);

template <class... Args>
[[gnu::cold]] void log_line(fmt::format_string<Args...> format, Args&&... args) {
  const std::string line = fmt::format(format, std::forward<Args>(args)...);
  log_lines({&line, 1});
}

}  // namespace weft::impl

#include "process/pmi_line.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::impl {

std::optional<std::string_view> PmiLine::find(std::string_view key) const {
  for (const std::string_view pair : split(text_, " ")) {
    if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) {
      return pair.substr(key.size() + 1);
    }
  }
  return std::nullopt;
}

std::string_view PmiLine::word(std::string_view key) const {
  const auto value = find(key);
  if (!value) fail(Errc::system, "the PMI line '{:.100}' has no {}", text_, key);
  return *value;
}

int PmiLine::number(std::string_view key) const {
  const auto value = parse_integer<int>(word(key));
  if (!value) fail(Errc::system, "{} is not a number in the PMI line '{:.100}'", key, text_);
  return *value;
}

std::optional<PmiLine> PmiLineBuffer::next() {
  const std::size_t end = pending_.find('\n');
  if (std::min(end, pending_.size()) > longest_line_) {
    fail(Errc::system, "a PMI line is longer than {} bytes", longest_line_);
  }
  if (end == std::string::npos) return std::nullopt;
  PmiLine line{std::string_view{pending_}.substr(0, end)};
  pending_.erase(0, end + 1);
  return line;
}

}  // namespace weft::impl

// From addresses in a program's files to its source, by elfutils' libdw, which is loaded for that.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace weft::impl::watchdog {

struct CodeAddress {
  std::string path;
  std::uint64_t offset = 0;
  /// Abbreviated. A file that has another is not the one that was loaded.
  std::string build_id;

  auto operator<=>(const CodeAddress&) const = default;
};

/// What the file does not say is empty or 0.
struct SourceLine {
  std::string function;
  std::string file;
  int line = 0;
};

using SourceLines = std::map<CodeAddress, SourceLine>;

std::string abbreviate_build_id(std::span<const std::byte> id);

/// Finds nothing where libdw is not installed. It reads only files of this host.
SourceLines look_up_source_lines(std::span<const CodeAddress> addresses);

}  // namespace weft::impl::watchdog

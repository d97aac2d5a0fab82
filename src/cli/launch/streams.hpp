// Where the ranks' standard streams lead.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::cli {

/// The strings are patterns, and empty if they are not wanted.
struct Streams {
  static constexpr std::string_view usual_label = "[%r] ";

  /// Starts each line of output.
  std::string label;
  /// Files in place of the launcher's own streams.
  std::string out_file;
  std::string err_file;
  /// stderr goes where stdout does.
  bool is_merged = false;
  /// The rank that gets stdin.
  std::optional<int> reader = 0;
};

struct Placeholders {
  std::string rank;
  std::string host;
  std::string percent = "%";
};

/// Replaces `%r`, `%h` and `%%`, as Hydra does.
std::string expand_pattern(std::string_view pattern, const Placeholders& values);
/// For a rank of this host.
std::string expand_pattern(std::string_view pattern, int rank);

}  // namespace weft::cli

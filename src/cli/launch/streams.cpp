#include "cli/launch/streams.hpp"

#include "base/host.hpp"

namespace weft::cli {

std::string expand_pattern(std::string_view pattern, const Placeholders& values) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%' || at + 1 == pattern.size()) {
      text += pattern[at];
      continue;
    }
    switch (const char letter = pattern[++at]) {
      case 'r':
        text += values.rank;
        break;
      case 'h':
        text += values.host;
        break;
      case 'g':  // Hydra's process group and proxy, of which a job here has one each
      case 'p':
        text += '0';
        break;
      default:
        text += values.percent;
        if (letter != '%') text += letter;
    }
  }
  return text;
}

std::string expand_pattern(std::string_view pattern, int rank) {
  return expand_pattern(pattern, {std::to_string(rank), impl::host_name()});
}

}  // namespace weft::cli

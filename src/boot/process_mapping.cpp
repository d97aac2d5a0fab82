#include "boot/process_mapping.hpp"

#include <algorithm>
#include <climits>
#include <iterator>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::impl {

ProcessMapping::ProcessMapping(std::string_view text) {
  const auto require = [text](bool holds) {
    if (!holds) fail(Errc::system, "cannot read the launcher's process mapping '{}'", text);
  };
  const std::vector<std::string_view> words = split(text, "(), ");
  require(text.starts_with("(vector,") && text.ends_with("))"));
  require(words.size() > 1 && words.size() % 3 == 1);
  for (std::size_t i = 1; i < words.size(); i += 3) {
    const int first_host = parse_integer<int>(words[i]).value_or(-1);
    const int hosts = parse_integer<int>(words[i + 1]).value_or(0);
    const int processes_per_host = parse_integer<int>(words[i + 2]).value_or(0);
    require(first_host >= 0 && hosts > 0 && processes_per_host > 0);
    blocks_.push_back({period_, first_host, processes_per_host});
    period_ += std::int64_t{hosts} * processes_per_host;
    require(hosts <= INT_MAX - first_host && period_ <= INT_MAX);
  }
}

void ProcessMapping::append(int host) {
  const std::int64_t position = period_++;
  if (!blocks_.empty()) {
    Block& last = blocks_.back();
    const bool is_on_first_host = last.host_at(position - 1) == last.first_host;
    if (is_on_first_host && host == last.first_host) ++last.processes_per_host;
    if (last.host_at(position) == host) return;
  }
  blocks_.push_back({position, host, 1});
}

int ProcessMapping::host_of(Process process) const {
  const std::int64_t position = process % period_;
  const Block& block =
      *std::prev(std::ranges::upper_bound(blocks_, position, {}, &Block::first_process));
  return static_cast<int>(block.host_at(position));
}

}  // namespace weft::impl

#include "process/process_mapping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <iterator>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace weft::impl {
namespace {

using Block = ProcessMapping::Block;

struct RepeatedRuns {
  std::vector<Block> runs;
  int times = 1;
};

/// After a mistake in the text it reads on, and `is_good` stays false.
class MappingReader {
 public:
  explicit MappingReader(std::string_view text) : rest_{text} {}

  std::vector<RepeatedRuns> read() {
    std::vector<RepeatedRuns> parts;
    expect("(vector,");
    do {
      parts.push_back(take("[") ? repeated_runs() : RepeatedRuns{{run()}});
    } while (take(","));
    expect(")");
    return parts;
  }

  [[nodiscard]] bool is_good() const { return is_good_ && rest_.empty(); }

 private:
  RepeatedRuns repeated_runs() {
    RepeatedRuns repeated;
    do {
      repeated.runs.push_back(run());
    } while (take(","));
    repeated.times = number_after("]x", 1);
    return repeated;
  }

  Block run() {
    if (!rest_.starts_with('(')) return {number_after("", 0)};
    const Block triple{number_after("(", 0), number_after(",", 1), number_after(",", 1)};
    expect(")");
    is_good_ = is_good_ && triple.hosts <= INT_MAX - triple.first_host;
    return triple;
  }

  int number_after(std::string_view sign, int least) {
    expect(sign);
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(digits.size());
    const int number = parse_integer<int>(digits).value_or(-1);
    is_good_ = is_good_ && number >= least;
    return number;
  }

  bool take(std::string_view sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  void expect(std::string_view sign) { is_good_ = take(sign) && is_good_; }

  std::string_view rest_;
  bool is_good_ = true;
};

/// Gives hosts their numbers, in the order in which they are first met.
class Renumbering {
 public:
  /// The start of the block under its new numbers: as many hosts as stay consecutive.
  Block start_of(Block block) {
    auto next = ranges_.upper_bound(block.first_host);
    if (next == ranges_.begin() || std::prev(next)->second.end <= block.first_host) {
      const int unmet = next == ranges_.end() ? INT_MAX : next->first - block.first_host;
      const int count = std::min(block.hosts, unmet);
      ranges_[block.first_host] = {block.first_host + count, std::exchange(met_, met_ + count)};
    }
    const auto& [first, range] = *std::prev(next);
    block.hosts = std::min(block.hosts, range.end - block.first_host);
    block.first_host = range.first_number + (block.first_host - first);
    return block;
  }

 private:
  struct Range {
    int end;
    int first_number;
  };

  /// By the old number of their first host.
  std::map<int, Range> ranges_;
  int met_ = 0;
};

/// A regular run of hosts becomes one block.
std::vector<Block> blocks_of(std::span<const int> hosts) {
  std::vector<Block> blocks;
  for (auto first = hosts.begin(); first != hosts.end();) {
    const auto end = std::find_if(first, hosts.end(), [&](int host) { return host != *first; });
    const auto count = static_cast<int>(end - first);
    if (!blocks.empty() && blocks.back().processes_per_host == count &&
        blocks.back().first_host + blocks.back().hosts == *first) {
      ++blocks.back().hosts;
    } else {
      blocks.push_back({*first, 1, count, first - hosts.begin()});
    }
    first = end;
  }
  return blocks;
}

template <class Name>
int number_of(const Name& host, std::map<Name, int>& numbers) {
  return numbers.try_emplace(host, static_cast<int>(numbers.size())).first->second;
}

}  // namespace

std::optional<ProcessMapping> ProcessMapping::parse(std::string_view text, int size) {
  MappingReader reader{text};
  const std::vector<RepeatedRuns> parts = reader.read();
  if (!reader.is_good()) return std::nullopt;

  std::vector<Block> blocks;
  std::int64_t placed = 0;
  for (const auto& [runs, times] : parts) {
    for (std::size_t i = 0; i < runs.size() * times && placed < size; ++i) {
      blocks.push_back(runs[i % runs.size()]);
      blocks.back().first_process = placed;
      placed = blocks.back().end();
    }
  }
  // Hydra means to list every process where it uses brackets, but drops those that follow a bracket
  // on the same host.
  if (placed < size && text.find('[') != std::string_view::npos) return std::nullopt;
  const auto on_host_0 = std::ranges::find(blocks, 0, &Block::first_host);
  return ProcessMapping{blocks, size, on_host_0 != blocks.end() ? on_host_0->first_process : 0};
}

ProcessMapping ProcessMapping::from_list(std::span<const int> hosts, int size) {
  std::map<int, int> numbers;
  std::vector<int> numbered;
  for (const int host : hosts.first(std::min<std::size_t>(hosts.size(), size))) {
    numbered.push_back(number_of(host, numbers));
  }
  return {blocks_of(numbered), size, 0};
}

ProcessMapping ProcessMapping::from_names(int size,
                                          const std::function<std::string(Process)>& host_name) {
  std::map<std::string, int> numbers;
  std::vector<int> hosts(size);
  for (int process = 0; process < size; ++process) {
    hosts[process] = number_of(host_name(Process{process}), numbers);
  }
  return {blocks_of(hosts), size, 0};
}

ProcessMapping::ProcessMapping(const std::vector<Block>& blocks, int size,
                               std::int64_t repeats_from)
    : size_{size}, repeats_from_{repeats_from} {
  Renumbering renumbering;
  for (Block rest : blocks) {
    while (rest.hosts != 0 && rest.first_process < size) {
      // The job may end within a block, and within a host's share.
      const auto left = static_cast<int>(size - rest.first_process);
      Block fitting = rest;
      fitting.processes_per_host = std::min(rest.processes_per_host, left);
      fitting.hosts = std::min(rest.hosts, left / fitting.processes_per_host);
      const Block start = renumbering.start_of(fitting);
      add(start);
      rest = {rest.first_host + start.hosts, rest.hosts - start.hosts, rest.processes_per_host,
              start.end()};
    }
  }
}

void ProcessMapping::add(Block block) {
  blocks_.push_back(block);
  if (block.first_host != hosts_) return;
  first_blocks_.push_back(block);
  hosts_ += block.hosts;
}

std::string ProcessMapping::spell() const {
  std::string text = "(vector";
  for (const Block& block : blocks_) {
    text += fmt::format(",({},{},{})", block.first_host, block.hosts, block.processes_per_host);
  }
  return text + ')';
}

int ProcessMapping::host_of(Process process) const {
  std::int64_t position = process;
  if (const std::int64_t placed = blocks_.back().end(); position >= placed) {
    position = repeats_from_ + (position - repeats_from_) % (placed - repeats_from_);
  }
  const Block& block =
      *std::prev(std::ranges::upper_bound(blocks_, position, {}, &Block::first_process));
  return block.first_host +
         static_cast<int>((position - block.first_process) / block.processes_per_host);
}

Process ProcessMapping::first_on(int host) const {
  const auto next = std::ranges::upper_bound(first_blocks_, host, {}, &Block::first_host);
  return Process{static_cast<int>(std::prev(next)->first_on(host))};
}

Group ProcessMapping::on_host(int host) const {
  if (hosts_ == 1) return Group::range(Process{0}, size_);
  std::vector<Process> members;
  for (const Block& block : blocks_) {
    if (host < block.first_host || host - block.first_host >= block.hosts) continue;
    for (int share = 0; share < block.processes_per_host; ++share) {
      members.emplace_back(static_cast<int>(block.first_on(host) + share));
    }
  }
  const std::int64_t period = blocks_.back().end() - repeats_from_;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (members[index] < repeats_from_ || members[index] + period >= size_) continue;
    members.emplace_back(static_cast<int>(members[index] + period));
  }
  return Group{std::move(members)};
}

std::span<const Block> ProcessMapping::as_consecutive() const {
  if (first_blocks_.back().end() != size_ || first_blocks_.size() != blocks_.size()) return {};
  return blocks_;
}

bool ProcessMapping::is_round_robin() const {
  const auto deals_on = [&](const Block& block) {
    return block.processes_per_host == 1 && block.first_host == block.first_process % hosts_;
  };
  const std::int64_t placed = blocks_.back().end();
  return std::ranges::all_of(blocks_, deals_on) &&
         (placed == size_ || (placed - repeats_from_) % hosts_ == 0);
}

}  // namespace weft::impl

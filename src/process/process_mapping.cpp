#include "process/process_mapping.hpp"

#include <algorithm>
#include <climits>
#include <iterator>
#include <map>

#include "base/text.hpp"

namespace weft::impl {
namespace {

struct HostRun {
  int first_host = 0;
  int hosts = 1;
  int processes_per_host = 1;
};

struct RepeatedRuns {
  std::vector<HostRun> runs;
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

  HostRun run() {
    if (!rest_.starts_with('(')) return {number_after("", 0)};
    const HostRun triple{number_after("(", 0), number_after(",", 1), number_after(",", 1)};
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

}  // namespace

std::optional<ProcessMapping> ProcessMapping::parse(std::string_view text, int size) {
  MappingReader reader{text};
  const std::vector<RepeatedRuns> parts = reader.read();
  if (!reader.is_good()) return std::nullopt;

  ProcessMapping mapping;
  for (const auto& [runs, times] : parts) {
    for (std::size_t i = 0; i < runs.size() * times && mapping.placed_ < size; ++i) {
      const HostRun& run = runs[i % runs.size()];
      mapping.blocks_.push_back({mapping.placed_, run.first_host, run.processes_per_host});
      mapping.placed_ += std::int64_t{run.hosts} * run.processes_per_host;
    }
  }
  // Hydra means to list every process where it uses brackets, but drops those that follow a bracket
  // on the same host.
  if (mapping.placed_ < size && text.find('[') != std::string_view::npos) return std::nullopt;
  const auto on_host_0 = std::ranges::find(mapping.blocks_, 0, &Block::first_host);
  if (on_host_0 != mapping.blocks_.end()) mapping.repeats_from_ = on_host_0->first_process;
  return mapping;
}

ProcessMapping ProcessMapping::from_names(int size,
                                          const std::function<std::string(Process)>& host_name) {
  ProcessMapping mapping;
  std::map<std::string, int> numbers;
  for (int process = 0; process < size; ++process) {
    const auto next = static_cast<int>(numbers.size());
    mapping.append(numbers.try_emplace(host_name(Process{process}), next).first->second);
  }
  return mapping;
}

void ProcessMapping::append(int host) {
  const std::int64_t position = placed_++;
  if (!blocks_.empty()) {
    Block& last = blocks_.back();
    const bool is_on_first_host = last.host_at(position - 1) == last.first_host;
    if (is_on_first_host && host == last.first_host) ++last.processes_per_host;
    if (last.host_at(position) == host) return;
  }
  blocks_.push_back({position, host, 1});
}

int ProcessMapping::host_of(Process process) const {
  std::int64_t position = process;
  if (position >= placed_) {
    position = repeats_from_ + (position - repeats_from_) % (placed_ - repeats_from_);
  }
  const Block& block =
      *std::prev(std::ranges::upper_bound(blocks_, position, {}, &Block::first_process));
  return static_cast<int>(block.host_at(position));
}

}  // namespace weft::impl

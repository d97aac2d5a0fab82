#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "process/process.hpp"

namespace weft::impl {

/// Which host each process runs on.
class ProcessMapping {
 public:
  /// Reads PMI's text for a job of `size`, or gives nothing if that does not place the job.
  ///
  ///   (vector,(0,2,4),(2,1,8))   four processes on each of hosts 0 and 1, then eight on host 2
  ///   (vector,[(0,2,1),5]x3,0)   three times one on each of hosts 0, 1 and 5, then one on host 0
  ///
  /// A text without brackets repeats until all are placed, from its first block on host 0.
  static std::optional<ProcessMapping> parse(std::string_view text, int size);
  /// Numbers the hosts in the order of their first processes.
  static ProcessMapping from_names(int size, const std::function<std::string(Process)>& host_name);

  /// Places the next process. A regular run of them takes constant space.
  void append(int host);

  [[nodiscard]] int host_of(Process process) const;

 private:
  struct Block {
    std::int64_t first_process;
    int first_host;
    int processes_per_host;

    [[nodiscard]] std::int64_t host_at(std::int64_t position) const {
      return first_host + (position - first_process) / processes_per_host;
    }
  };

  std::vector<Block> blocks_;
  std::int64_t placed_ = 0;
  /// Processes beyond those that are placed repeat the placement from this one on.
  std::int64_t repeats_from_ = 0;
};

}  // namespace weft::impl

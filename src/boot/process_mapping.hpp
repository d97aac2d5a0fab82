#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "boot/process.hpp"

namespace weft::impl {

/// Which host each process runs on, from PMI's text. `(vector,(0,2,4),(2,1,8))` places four
/// processes on each of hosts 0 and 1, then eight on host 2, and repeats until all are placed.
class ProcessMapping {
 public:
  ProcessMapping() = default;
  /// Throws `Errc::system` for any other text.
  explicit ProcessMapping(std::string_view text);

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
  std::int64_t period_ = 0;
};

}  // namespace weft::impl

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "process/group.hpp"

namespace weft::impl {

/// Which host each process of a job runs on. Hosts are numbered in the order of their first
/// processes. Its size and the cost of a question follow the blocks, not the processes.
class ProcessMapping {
 public:
  /// Consecutive processes, in equal shares on consecutive hosts.
  struct Block {
    int first_host = 0;
    int hosts = 1;
    int processes_per_host = 1;
    std::int64_t first_process = 0;

    [[nodiscard]] std::int64_t first_on(int host) const {
      return first_process + std::int64_t{host - first_host} * processes_per_host;
    }
    [[nodiscard]] std::int64_t end() const { return first_on(first_host + hosts); }
  };

  /// A job of one.
  ProcessMapping() : ProcessMapping{{Block{}}, 1, 0} {}
  /// Reads PMI's text for a job of `size`, or gives nothing if that does not place the job.
  ///
  ///   (vector,(0,2,4),(2,1,8))   four processes on each of hosts 0 and 1, then eight on host 2
  ///   (vector,[(0,2,1),5]x3,0)   three times one on each of hosts 0, 1 and 5, then one on host 0
  ///
  /// A text without brackets repeats until all are placed, from its first block on host 0.
  static std::optional<ProcessMapping> parse(std::string_view text, int size);
  /// Processes with equal entries share a host. The list repeats or is cut to fit the job.
  static ProcessMapping from_list(std::span<const int> hosts, int size);
  /// It asks for every process's host.
  static ProcessMapping from_names(int size, const std::function<std::string(Process)>& host_name);

  /// As `parse` reads it, for a mapping that does not repeat.
  [[nodiscard]] std::string spell() const;

  [[nodiscard]] int count_hosts() const { return hosts_; }
  [[nodiscard]] int host_of(Process process) const;
  [[nodiscard]] Process first_on(int host) const;
  /// Ascending.
  [[nodiscard]] Group on_host(int host) const;

  /// The blocks, if each host's processes follow one another. Else none.
  [[nodiscard]] std::span<const Block> as_consecutive() const;
  /// Whether the processes are dealt to the hosts one by one.
  [[nodiscard]] bool is_round_robin() const;

 private:
  /// The hosts may have any numbers. Processes beyond the blocks repeat those from `repeats_from`.
  ProcessMapping(const std::vector<Block>& blocks, int size, std::int64_t repeats_from);
  void add(Block block);

  int size_;
  int hosts_ = 0;
  /// They place no more than the job.
  std::vector<Block> blocks_;
  /// Those of the blocks whose hosts have no earlier process.
  std::vector<Block> first_blocks_;
  std::int64_t repeats_from_;
};

}  // namespace weft::impl

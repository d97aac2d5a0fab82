// Host lists and host files, as Hydra and Open MPI write them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::cli {

struct HostSlots {
  std::string name;
  int slots = 1;
};

/// No job has more, so no sum of slots overflows.
inline constexpr int most_cluster_ranks = 1 << 24;

class HostList {
 public:
  /// Entries such as `host`, `host:4` and `host slots=4`, with commas between them.
  void add_list(std::string_view list);
  /// The same, with one on each line.
  void add_file(const std::string& path);
  /// Slots that follow those of the same host join them.
  void add(HostSlots host);

  [[nodiscard]] bool empty() const { return hosts_.empty(); }
  [[nodiscard]] std::span<const HostSlots> hosts() const { return hosts_; }
  /// One more than `most_cluster_ranks` stands for any more.
  [[nodiscard]] int slots() const;
  [[nodiscard]] bool has_other_host() const;

  /// Each host once, with so many slots.
  [[nodiscard]] HostList with_slots(int slots) const;
  /// Where so many ranks go: each host takes its slots in turn, round and round.
  [[nodiscard]] HostList filled_with(int ranks) const;

 private:
  void add_entry(std::string_view entry);

  std::vector<HostSlots> hosts_;
};

}  // namespace weft::cli

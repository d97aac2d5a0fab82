// Which processes of other jobs this one has to watch. The processes of two groups that have met
// form one more ring, and a process watches the next live one in it unless that is of its own job,
// whose ring covers it. So news crosses between the jobs for as long as both have a live member.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "process/process_table.hpp"

namespace weft::impl::watchdog {

class GuestRings {
 public:
  void add(const Group& ring) {
    if (std::ranges::count(rings_, ring) == 0) rings_.push_back(ring);
  }
  /// Says whether that is news.
  bool note_gone(ProcessName process) { return gone_.insert(process).second; }

  /// It also drops the rings that have no live guest left.
  std::vector<Process> list_watched(Process self) {
    std::erase_if(rings_, [&](const Group& ring) {
      return std::ranges::none_of(ring.members(), [&](Process one) { return is_live_guest(one); });
    });
    std::vector<Process> watched;
    for (const Group& ring : rings_) {
      int index = ring.rank_of(self).value_or(Rank{});
      do {
        index = (index + 1) % ring.size();
      } while (ring[Rank{index}] != self && is_gone(ring[Rank{index}]));
      if (is_live_guest(ring[Rank{index}])) watched.push_back(ring[Rank{index}]);
    }
    return watched;
  }

 private:
  [[nodiscard]] bool is_gone(Process process) const {
    return gone_.contains(processes().name_of(process)) || processes().has_departed(process);
  }
  [[nodiscard]] bool is_live_guest(Process process) const {
    return !processes().is_own(process) && !is_gone(process);
  }

  std::vector<Group> rings_;
  /// Of any job.
  std::set<ProcessName> gone_;
};

}  // namespace weft::impl::watchdog

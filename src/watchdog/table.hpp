// The lines of a report that say the same of several ranks.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace weft::impl::watchdog {

/// As "rank 2" or "ranks 0-1,3", from ascending numbers. A long list is cut, and says how long it
/// is.
std::string name_ranks(std::span<const int> ranks);
/// As "MPI_Recv from solver+0x1a2f", or without the site if that is empty.
std::string call_from(const std::string& call, const std::string& site);

class RankTable {
 public:
  /// Ranks with equal cells share a row, and must come in ascending order.
  void add(int rank, std::vector<std::string> cells);
  /// Indented and aligned. Rows past the first few dozen are only counted.
  void append_to(std::vector<std::string>& lines) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::vector<int> ranks;
  };

  std::vector<Row> rows_;
  std::size_t left_out_ = 0;
};

}  // namespace weft::impl::watchdog

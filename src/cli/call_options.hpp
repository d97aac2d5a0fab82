// The flags with which `weft plan` and `weft simulate` describe a call, and their common words.
#pragma once

#include <optional>
#include <string>

#include "cli/options.hpp"
#include "plan/simulate/simulator.hpp"

namespace weft::cli {

class CallOptions {
 public:
  CallOptions(Options& options, int most_ranks);

  /// After parsing. The settings apply as they would in a job, and `offload` if the call fits a
  /// card.
  [[nodiscard]] impl::SimulatedJob job(impl::Offload offload = {}) const;
  /// For example, `allreduce of 1 MiB on 6 ranks on 1 node`.
  [[nodiscard]] std::string title(const impl::SimulatedJob& call) const;

 private:
  [[nodiscard]] impl::Placement placement() const;

  std::string collective_;
  std::optional<int> ranks_;
  std::optional<int> ranks_per_node_;
  std::string bytes_ = "8";
  std::string root_ = "0";
  bool is_round_robin_ = false;
  bool is_ordered_ = false;
  bool is_persistent_ = false;
};

// These throw `Failure`, and name the flag.
int parse_rank(std::string_view flag, const std::string& text, int ranks);
std::size_t parse_bytes(std::string_view flag, const std::string& text, std::string_view most);

/// In the largest unit that divides it.
std::string as_size(std::size_t bytes);
std::string as_time(double microseconds);

}  // namespace weft::cli

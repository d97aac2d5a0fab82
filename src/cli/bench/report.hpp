// How `weft bench` prints what it has measured.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/bench/experiment.hpp"

namespace weft::cli {

/// Under what the measurements were made.
struct Circumstances {
  int ranks = 1;
  int nodes = 1;
  std::string_view type;
  std::string_view form;
  std::string_view meanwhile;
};

std::string table_heading(const Circumstances& circumstances);
std::string table_row(const Measurement& measurement);
std::string as_json(const Circumstances& circumstances, std::span<const Measurement> measurements);

}  // namespace weft::cli

// The TOML file that `weft tune` writes and `WEFT_TUNING` names. docs/tuning.md describes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/select/policy.hpp"

namespace weft::impl {

inline constexpr int tuning_version = 1;

struct Tuning {
  Model model;
  std::vector<Rule> rules;
};

// These throw `Errc::setting`, with the file and the line.
Tuning read_tuning(const std::string& path);
Tuning parse_tuning(std::string_view text, std::string_view path);

/// Files that mean the same give the same text.
std::string format_tuning(const Tuning& tuning);

}  // namespace weft::impl

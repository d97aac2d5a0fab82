// The three forms of a profile.
#pragma once

#include <array>
#include <string>

#include "trace/profile/wording.hpp"

namespace weft::impl::profile {

inline constexpr std::string_view json_start = "{\n \"weft_profile\"";
inline constexpr std::string_view html_start = "<!DOCTYPE html>\n<!-- Weft profile -->\n";
/// Every profile starts with one of these.
inline constexpr std::array marks{title_start, json_start, html_start};

std::string as_text(const Findings& findings);
std::string as_json(const Findings& findings);
/// One page, with no script and nothing to fetch.
std::string as_html(const Findings& findings);

}  // namespace weft::impl::profile

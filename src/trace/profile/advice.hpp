#pragma once

#include <string>
#include <vector>

#include "trace/profile/findings.hpp"

namespace weft::impl::profile {

/// What would help, with the largest gain first. There is always at least one sentence.
std::vector<std::string> advise(const Findings& findings);

}  // namespace weft::impl::profile

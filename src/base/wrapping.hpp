#pragma once

#include <cstdint>

namespace weft::impl {

/// Where a count that wraps around starts: so many steps before it does. A fault in the wrapping
/// then shows in the first second of every job, and not after days.
constexpr std::uint32_t before_wrap(std::uint32_t steps) { return 0U - steps; }

}  // namespace weft::impl

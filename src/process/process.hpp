#pragma once

#include <weft/types.hpp>

namespace weft::impl {

/// A position in the whole job, as the launcher numbers it. A `Rank` is one in a communicator.
using Process = Number<struct ProcessMeaning, int>;

}  // namespace weft::impl

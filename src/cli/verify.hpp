#pragma once

#include <functional>
#include <optional>

#include "cli/options.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::cli {

using Judge = std::function<std::optional<impl::Flaw>(impl::Cast& cast)>;

/// `weft verify`, with `judge` to pass the verdict on each call. Several threads call it.
int verify_with(Options& options, const Judge& judge);

}  // namespace weft::cli

#pragma once

#include <functional>
#include <optional>

#include "cli/options.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::cli {

using Verifier = std::function<std::optional<impl::Flaw>(impl::Cast& cast)>;

/// `weft verify`, with `verifier` to check each call. Several threads call it.
int verify_with(Options& options, const Verifier& verifier);

}  // namespace weft::cli

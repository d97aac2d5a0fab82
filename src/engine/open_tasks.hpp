#pragma once

#include "base/journal.hpp"

namespace weft::impl {

/// A communicator's collectives that run behind a request. Whoever holds its context counts them.
struct OpenTasks {
  Posting<std::uint64_t> begun;
  Posting<std::uint64_t> ended;
};

}  // namespace weft::impl

#pragma once

#include "trace/call_history.hpp"

namespace weft::impl {

/// A communicator's collectives that run behind a request. Counted with its context held.
struct OpenTasks {
  Relaxed<std::uint64_t> begun;
  Relaxed<std::uint64_t> ended;
};

}  // namespace weft::impl

// The request of a coroutine, and so of a chain.
#pragma once

#include <weft/future.hpp>

namespace weft::detail {

/// Null unless the request is a coroutine's.
Promised* promised_by(const RequestState& state);

/// Cancels the message that the coroutine awaits, and any that it awaits later.
void cancel(Promised& promised);

/// On the engine, runs its callbacks until the request is complete, since nothing else would.
void help_with(const impl::Request& promise);

}  // namespace weft::detail

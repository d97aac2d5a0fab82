// The request of a coroutine, and so of a chain.
#pragma once

#include <weft/future.hpp>

namespace weft::detail {

/// Null unless the request is a coroutine's.
Promised* promised_by(const RequestState& state);

/// Cancels the message that the coroutine awaits, and any that it awaits later.
void cancel(Promised& promised);

/// A callback on the engine that asks for a coroutine's end has to run the engine's other
/// callbacks, since no other thread would. Elsewhere this does nothing.
void help_engine();

}  // namespace weft::detail

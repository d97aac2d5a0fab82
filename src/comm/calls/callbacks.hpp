// Code that runs when a request has ended.
#pragma once

#include <memory>

#include "comm/calls/requests.hpp"
#include "progress/callbacks.hpp"

namespace weft::impl {

/// Has the engine finish the request, and then the callback run once. A null request has ended.
/// The request stays its owner's, who must not finish or abandon it before that.
void call_back(Request* request, std::unique_ptr<Callback> callback);

/// Runs the callbacks that are ready for `CallbackPlace::progress`, and says how many.
std::size_t run_callbacks();
/// Readable while any callback is ready.
int callback_descriptor();

}  // namespace weft::impl

// Code that runs when a request has ended.
#pragma once

#include <memory>

#include "core/requests.hpp"
#include "engine/callbacks.hpp"

namespace weft::impl {

/// Has the engine finish the request, and then the callback run once. A null request has ended.
/// The request stays its owner's, who must not finish or abandon it before that.
void call_back(Request* request, std::unique_ptr<Callback> callback);

/// Runs those that are ready for `CallbackPlace::progress`, and says how many.
std::size_t run_callbacks();
/// Readable while there are any.
int callback_descriptor();

}  // namespace weft::impl

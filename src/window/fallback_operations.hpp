// Operations on memory that this process does not map, and waiting for them. No context may be
// held.
#pragma once

#include "window/window.hpp"

namespace weft::impl::window {

Request* fall_back(Window& window, const Operation& operation, Rank rank, const View& there,
                   Tracking tracking);

TargetQueue& queue_to(Window& window, Rank rank);
void notify_when_transferred(Window& window, Rank rank, Verb notice);

// These wait for what has been started, and give the first refusal among it.
[[nodiscard]] std::exception_ptr settle(Window& window, TargetQueue& queue, FlushScope scope);
[[nodiscard]] std::exception_ptr settle_all(Window& window, FlushScope scope);

/// Orders the caller's loads and stores with the commands that another thread has served here.
void order_with_server(Window& window);

}  // namespace weft::impl::window

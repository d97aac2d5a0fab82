// What can be done with an operation in flight. Whoever is given a request must pass it once to
// `finish` (unless it is persistent) or to `abandon`.
#pragma once

#include <weft/types.hpp>

#include "core/communicator.hpp"
#include "message/request_id.hpp"

namespace weft::impl {

struct Request;

RequestId id_of(const Request& request);
/// Null if no request has this id now.
Request* find_request(RequestId id);
Communicator& communicator_of(const Request& request);

bool is_persistent(const Request& request);
bool is_collective(const Request& request);
/// False for a persistent request between `finish` and `start`.
bool is_active(const Request& request);
/// Also true for one that is not active.
bool is_complete(const Request& request);

/// Starts a persistent request. Fails if it is active, or not persistent.
void start(Request& request);
/// Returns when the request is complete, and leaves it to be finished.
void wait(const Request& request);
/// Gives the status of a complete request, and then throws its error if it has one.
void inspect(const Request& request, Status& status);
/// As `inspect`, and even when it throws, the request is gone or, if persistent, inactive.
void finish(Request& request, Status& status);
/// Withdraws a send or receive that is not yet matched. It still has to complete and be finished.
void cancel(Request& request);
/// Gives up the handle. An active operation goes on to its end.
void abandon(Request& request);

/// A request with no operation behind it, which is complete when `complete_manual` says so.
[[nodiscard]] Request* start_manual(Communicator& communicator);
void complete_manual(Request& request);

}  // namespace weft::impl

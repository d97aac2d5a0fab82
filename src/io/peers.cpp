#include "io/peers.hpp"

#include "base/settings.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/collective_state.hpp"

namespace weft::impl::io {
namespace {

void end_quietly(Request& request) noexcept {
  attempt([&] {
    if (!is_collective(request)) cancel(request);
    wait_and_finish(request);
  });
}

}  // namespace

bool has_network(const Communicator& communicator) {
  return communicator.collective_state().placement.nodes() > 1 ||
         (communicator.size() > 1 && settings().is_all_network());
}

void agree_on(Communicator& communicator, const std::exception_ptr& error, std::int64_t value,
              const char* argument) {
  const Spread spread = share_outcome(communicator, error, value);
  if (spread.least != spread.greatest) {
    fail(Errc::mismatch, "{} must be the same on all ranks, but is not", argument);
  }
}

void await(Communicator& communicator, Condition done, const char* what) {
  communicator.context().wait_until(done, [&] {
    communicator.failure.require_none();
    return awaiting_members(communicator, what);
  });
}

Status await(Request* request) {
  Status status;
  if (request == nullptr) return status;
  Communicator& communicator = communicator_of(*request);
  try {
    communicator.context().wait_until([&] { return is_complete(*request); },
                                      [&] {
                                        communicator.failure.require_none();
                                        return awaiting(*request);
                                      });
  } catch (...) {
    end_quietly(*request);
    throw;
  }
  finish(*request, status);
  return status;
}

Requests::~Requests() {
  for (Request* const request : open_) end_quietly(*request);
}

void Requests::add(Request* request) {
  if (request != nullptr) open_.push_back(request);
}

void Requests::await_all() {
  while (!open_.empty()) {
    Request* const last = open_.back();
    open_.pop_back();
    await(last);
  }
}

void Requests::leave_to_engine() {
  for (Request* const request : open_) {
    if (!is_complete(*request)) impl::leave_to_engine(*request);
  }
}

}  // namespace weft::impl::io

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

PackedError PackedError::of(const std::exception_ptr& error) {
  PackedError packed;
  const auto keep = [&](Errc code, std::string_view text) {
    packed.code = code;
    text.copy(packed.text.data(), packed.text.size() - 1);
  };
  try {
    std::rethrow_exception(error);
  } catch (const Error& own) {
    keep(own.code(), own.what());
  } catch (const std::bad_alloc&) {
    keep(Errc::memory, "out of memory");
  } catch (const std::exception& other) {
    keep(Errc::io, other.what());
  }
  return packed;
}

void PackedError::raise(const Communicator& communicator, Rank from) const {
  fail(code, "{} (on rank {})", text.data(), communicator.group()[from]);
}

Spread agree(Communicator& communicator, const std::exception_ptr& error, std::int64_t value) {
  const int size = communicator.size();
  std::array<std::int64_t, 3> least{error ? int{communicator.rank()} : size, value, ~value};
  run_collective(
      communicator,
      {.kind = Collective::allreduce,
       .in_place = true,
       .operands = {.output = {view_of(least)},
                    .reduction = {predefined(OperatorKind::min), predefined(Element::int64)}}});
  if (least[0] == size) return {least[1], ~least[2]};

  const Rank first{static_cast<int>(least[0])};
  PackedError packed = first == communicator.rank() ? PackedError::of(error) : PackedError{};
  broadcast(communicator, view_of(packed), first);
  if (error) std::rethrow_exception(error);
  packed.raise(communicator, first);
}

void agree_on(Communicator& communicator, const std::exception_ptr& error, std::int64_t value,
              const char* argument) {
  const Spread spread = agree(communicator, error, value);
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

#pragma once

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "comm/calls/collectives.hpp"
#include "comm/calls/messages.hpp"
#include "comm/job.hpp"
#include "process/process_table.hpp"

namespace weft::impl {

template <class T>
View view_of(const std::vector<T>& values) {
  return View::of(values.data(), values.size() * sizeof(T));
}
inline View view_of(const int& value) { return View::of(&value, sizeof value); }

inline Rank next_in(const Communicator& ring) {
  return Rank{(ring.rank() + 1) % ring.peers().size()};
}
inline Rank previous_in(const Communicator& ring) {
  return Rank{(ring.rank() + ring.size() - 1) % ring.size()};
}

/// Waits for a request, which may be the null of a send that is done.
inline Status complete(Request* request) {
  Status status;
  if (request == nullptr) return status;
  wait(*request);
  finish(*request, status);
  return status;
}

inline void barrier(Communicator& communicator) {
  run_collective(communicator, {.kind = Collective::barrier});
}

inline int reduce_all(Communicator& communicator, int value, const Operator& op) {
  run_collective(communicator, {.kind = Collective::allreduce,
                                .in_place = true,
                                .operands = {.output = {view_of(value)},
                                             .reduction = {op, predefined(Element::int32)}}});
  return value;
}
inline int sum_all(Communicator& communicator, int value) {
  return reduce_all(communicator, value, predefined(OperatorKind::sum));
}

template <class Action>
Errc error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return Errc::none;
}

}  // namespace weft::impl

// Plain values among a communicator's ranks, for the library's own protocols.
#pragma once

#include <vector>

#include "comm/calls/collectives.hpp"
#include "comm/collective_state.hpp"

namespace weft::impl {

/// Every rank's values, in the order of `CollectiveState::everyone`. All must give equally many.
template <class T>
std::vector<T> gather_all(Communicator& communicator, const std::vector<T>& own) {
  std::vector<T> all(own.size() * communicator.collective_state().everyone.size());
  const std::size_t size = own.size() * sizeof(T);
  const View output = View::of(all.data(), all.size() * sizeof(T)).part(0, size);
  run_among_everyone(communicator,
                     {.kind = Collective::allgather,
                      .operands = {.input = {View::of(own.data(), size)}, .output = {output}}});
  return all;
}

template <class T>
std::vector<T> gather_one_each(Communicator& communicator, const T& own) {
  return gather_all(communicator, std::vector{own});
}

}  // namespace weft::impl

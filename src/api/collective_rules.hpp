// What buffers each collective has.
#pragma once

#include <array>
#include <cstddef>

#include <weft/detail/collectives.hpp>

#include "plan/ir/call.hpp"

namespace weft::detail {

/// How many blocks a buffer holds.
enum class Holds : unsigned char { nothing, one, per_rank, per_source, per_destination };

/// Which buffer the other ranks lack.
enum class OnlyAtRoot : unsigned char { neither, input, output };

struct Rule {
  impl::Collective core;
  Holds input;
  Holds output;
  OnlyAtRoot only_at_root = OnlyAtRoot::neither;
  /// The collective that tells a `resizing` output its sizes; `barrier` if the input does.
  Kind sized_by = Kind::barrier;
};

constexpr Rule make_rule(Kind kind) {
  using enum Holds;
  using Core = impl::Collective;
  constexpr OnlyAtRoot everywhere = OnlyAtRoot::neither;
  switch (kind) {
    case Kind::barrier:
      return {Core::barrier, nothing, nothing};
    case Kind::fanin:
      return {Core::fanin, nothing, nothing};
    case Kind::fanout:
      return {Core::fanout, nothing, nothing};
    case Kind::bcast:
      return {Core::bcast, one, one, everywhere, Kind::bcast};
    case Kind::reduce:
      return {Core::reduce, one, one, OnlyAtRoot::output};
    case Kind::allreduce:
      return {Core::allreduce, one, one};
    case Kind::scan:
      return {Core::scan, one, one};
    case Kind::exscan:
      return {Core::exscan, one, one};
    case Kind::reduce_scatter:
      return {Core::reduce_scatter_block, per_rank, one};
    case Kind::gather:
      return {Core::gather, one, per_rank, OnlyAtRoot::output};
    case Kind::scatter:
      return {Core::scatter, per_rank, one, OnlyAtRoot::input, Kind::bcast};
    case Kind::allgather:
      return {Core::allgather, one, per_rank};
    case Kind::alltoall:
      return {Core::alltoall, per_rank, per_rank};
    case Kind::neighbor_allgather:
      return {Core::neighbor_allgather, one, per_source};
    case Kind::neighbor_alltoall:
      return {Core::neighbor_alltoall, per_destination, per_source};
    case Kind::gatherv:
      return {Core::gatherv, one, per_rank, OnlyAtRoot::output, Kind::gather};
    case Kind::scatterv:
      return {Core::scatterv, per_rank, one, OnlyAtRoot::input, Kind::scatter};
    case Kind::allgatherv:
      return {Core::allgatherv, one, per_rank, everywhere, Kind::allgather};
    case Kind::alltoallv:
      return {Core::alltoallv, per_rank, per_rank, everywhere, Kind::alltoall};
    case Kind::neighbor_allgatherv:
      return {Core::neighbor_allgatherv, one, per_source, everywhere, Kind::neighbor_allgather};
    case Kind::neighbor_alltoallv:
      return {Core::neighbor_alltoallv, per_destination, per_source, everywhere,
              Kind::neighbor_alltoall};
    case Kind::reduce_scatterv:
      return {Core::reduce_scatter, per_rank, one};
  }
  return {};
}

inline const Rule& rule_of(Kind kind) {
  static constexpr auto rules = [] {
    std::array<Rule, static_cast<std::size_t>(Kind::reduce_scatterv) + 1> all{};
    for (std::size_t index = 0; index < all.size(); ++index) {
      all[index] = make_rule(static_cast<Kind>(index));
    }
    return all;
  }();
  return rules[static_cast<std::size_t>(kind)];
}

}  // namespace weft::detail

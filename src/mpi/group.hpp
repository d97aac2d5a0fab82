#pragma once

#include <span>
#include <vector>

#include "mpi/handle_table.hpp"
#include "mpi/session.hpp"
#include "process/group.hpp"

namespace weft::mpi {

struct Group : impl::Group {
  static inline constinit HandleTable<Group, MPI_Group, abi::Kind::group> table;

  /// Null in the world model.
  SessionPtr session;
};

/// A new handle, or MPI_GROUP_EMPTY.
MPI_Group create_group(impl::Group group, SessionPtr session);

/// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare(const impl::Group& first, const impl::Group& second);

/// An array argument of plain ranks.
std::vector<Rank> ranks_of(const int* ranks, std::size_t count, Argument argument);

}  // namespace weft::mpi

// How handles, ranks, tags and statuses are encoded. Nothing outside abi/ knows this.
//
// The build puts one ABI's folder on the include path. Its codec turns handles into `HandleBits`
// and back (`bits_of`, `handle_from`), and keeps the hidden fields of a status.
#pragma once

#include "codec.hpp"

namespace weft::mpi::abi {

/// The request of every send that was over before its call returned.
inline MPI_Request completed_request() {
  return handle_from<MPI_Request>(encode(Origin::predefined, Kind::request, 1));
}

/// A handle of any kind, as it is passed to a callback.
using AnyHandle = MPI_Comm;
template <class Handle>
AnyHandle any_handle(Handle handle) {
  return handle_from<AnyHandle>(bits_of(handle));
}

/// Leaves `MPI_ERROR` alone, as all calls but those on several requests must.
inline void store(MPI_Status& to, const Status& from) {
  set_outcome(to, from.bytes, from.cancelled);
  to.MPI_SOURCE = from_rank(from.source);
  to.MPI_TAG = from_tag(from.tag);
}

inline Status load(const MPI_Status& from) {
  return {to_rank(from.MPI_SOURCE), to_tag(from.MPI_TAG), bytes_in(from), is_cancelled(from)};
}

}  // namespace weft::mpi::abi

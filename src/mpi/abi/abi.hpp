// How handles, ranks, tags and statuses are encoded. Nothing outside abi/ knows this.
#pragma once

#ifdef WEFT_STANDARD_ABI
#include "mpi/abi/standard/encoding.hpp"
#else
#include "mpi/abi/mpich/encoding.hpp"
#endif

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

inline Bytes bytes_in(const MPI_Status& status) {
  const std::size_t high = static_cast<std::uint32_t>(status.weft_bytes_high) >> 1;
  return Bytes{high << 32 | static_cast<std::uint32_t>(status.weft_bytes_low)};
}
inline bool is_cancelled(const MPI_Status& status) { return (status.weft_bytes_high & 1) != 0; }

inline void set_outcome(MPI_Status& status, Bytes bytes, bool cancelled) {
  status.weft_bytes_low = static_cast<int>(bytes & 0xffffffff);
  status.weft_bytes_high = static_cast<int>(bytes >> 32 << 1 | std::size_t{cancelled});
}
inline void set_bytes(MPI_Status& status, Bytes bytes) {
  set_outcome(status, bytes, is_cancelled(status));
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

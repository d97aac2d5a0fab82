// The codec of this folder's mpi.h. Handles that Weft makes are odd, so no object has that address.
#pragma once

#include <mpi.h>

#include <weft/types.hpp>

#include "mpi/abi/handle_bits.hpp"

namespace weft::mpi::abi {

constexpr HandleBits bits_of(int handle) { return static_cast<HandleBits>(handle); }
inline HandleBits bits_of(const void* handle) {
  for (const PredefinedObject* const object : {&comm_null, &comm_world}) {
    if (handle == object) return object->bits;
  }
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  return number % 2 == 1 ? static_cast<HandleBits>(number / 2) : 0;
}

template <class Handle>
Handle handle_from(HandleBits bits) {
  for (PredefinedObject* const object : {&comm_null, &comm_world}) {
    if (bits == object->bits) return reinterpret_cast<Handle>(object);
  }
  return reinterpret_cast<Handle>(2 * std::uintptr_t{bits} + 1);
}

constexpr HandleBits predefined_slot(HandleBits bits) { return bits % predefined_slots; }

constexpr Rank to_rank(int rank) { return Rank{rank}; }
constexpr int from_rank(Rank rank) { return rank; }
constexpr Tag to_tag(int tag) { return Tag{tag}; }
constexpr int from_tag(Tag tag) { return tag; }

inline Bytes bytes_in(const MPI_Status& status) { return Bytes{status.count}; }
inline bool is_cancelled(const MPI_Status& status) { return status.cancelled != 0; }
inline void set_outcome(MPI_Status& status, Bytes bytes, bool cancelled) {
  status.count = bytes;
  status.cancelled = int{cancelled};
}

}  // namespace weft::mpi::abi

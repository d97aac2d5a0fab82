// The part of the codec that MPICH's ABI and the standard one share.
#pragma once

#include <mpi.h>

#include <weft/types.hpp>

#include <type_traits>

#include "mpi/abi/handle_bits.hpp"

namespace weft::mpi::abi {

// A handle is its number, even where its type is a pointer.
constexpr HandleBits bits_of(int handle) { return static_cast<HandleBits>(handle); }
/// A pointer that is too long for a handle gives 0, which is none.
inline HandleBits bits_of(const void* handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  return number >> 32 == 0 ? static_cast<HandleBits>(number) : 0;
}

template <class Handle>
constexpr Handle handle_from(HandleBits bits) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<Handle>(std::uintptr_t{bits});
  } else {
    return static_cast<Handle>(bits);
  }
}

/// As Fortran has a handle.
template <class Handle>
int to_integer(Handle handle) {
  return static_cast<int>(bits_of(handle));
}
template <class Handle>
Handle from_integer(int number) {
  return handle_from<Handle>(bits_of(number));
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

}  // namespace weft::mpi::abi

// What Open MPI's ABI fixes beyond the constants of mpi.h. The names mean what those in
// mpich/codec.hpp do.
#pragma once

#include <weft/types.hpp>

#include <optional>

#include "mpi/abi/open_mpi/symbols.hpp"

// The core library has no MPI name, so it reaches these through what libmpi.so.40 has told it.
#undef WEFT_OMPI_OBJECT
#define WEFT_OMPI_OBJECT(type, object, number) weft::mpi::abi::from_integer<type>(number)
// The program's own is called like any other callback.
#undef MPI_COMM_DUP_FN
#define MPI_COMM_DUP_FN nullptr

#define WEFT_ABI_NAMESPACE open_mpi_abi

namespace weft::mpi::abi {

inline constexpr int major_version = -1;
inline constexpr int minor_version = -1;
inline constexpr const char* version_format = "Open MPI v5.0.11 binary interface, Weft {}";
inline constexpr std::size_t longest_info_key = MPI_MAX_INFO_KEY - 1;

constexpr HandleBits predefined_slot(HandleBits bits) { return bits % predefined_slots; }

constexpr HandleBits bits_of(int keyval) { return static_cast<HandleBits>(keyval); }

/// A handle that Weft makes is odd. Any other is the address of an object that starts with its
/// bits, or is too low for an address and gives 0, which is none.
inline HandleBits bits_of(const void* handle) {
  constexpr std::uintptr_t lowest_address = 1 << 16;
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number % 2 == 1) return static_cast<HandleBits>(number / 2);
  return number >= lowest_address ? *static_cast<const HandleBits*>(handle) : 0;
}

template <class Handle>
Handle handle_from(HandleBits bits) {
  if constexpr (std::same_as<Handle, int>) {
    return static_cast<int>(bits);
  } else {
    if (bits < predefined_slots) return static_cast<Handle>(weft_open_mpi_symbols.objects[bits]);
    return reinterpret_cast<Handle>(2 * std::uintptr_t{bits} + 1);
  }
}

template <class Handle>
int to_integer(Handle handle) {
  const HandleBits bits = bits_of(handle);
  return static_cast<int>(bits < predefined_slots ? bits - slots_of<Handle>.first : bits);
}

template <class Handle>
Handle from_integer(int number) {
  const auto bits = static_cast<HandleBits>(number);
  if (bits < slots_of<Handle>.count) return handle_from<Handle>(slots_of<Handle>.first + bits);
  return bits < predefined_slots ? nullptr : handle_from<Handle>(bits);
}

inline Bytes bytes_in(const MPI_Status& status) { return Bytes{status.weft_bytes}; }
inline bool is_cancelled(const MPI_Status& status) { return status.weft_cancelled != 0; }
inline void set_outcome(MPI_Status& status, Bytes bytes, bool cancelled) {
  status.weft_bytes = bytes;
  status.weft_cancelled = int{cancelled};
}

inline bool is_ignored_in_fortran(const void* status) {
  return weft_open_mpi_symbols.is_ignored(status);
}

// NOLINTNEXTLINE(misc-redundant-expression): the macros are these very numbers
static_assert(MPI_PROC_NULL == -2 && MPI_ANY_SOURCE == -1 && MPI_ANY_TAG == any_tag);
static_assert(no_rank == -1 && any_source == -2);

constexpr int from_rank(Rank rank) { return rank == -1 || rank == -2 ? -3 - rank : int{rank}; }
constexpr Rank to_rank(int rank) { return Rank{from_rank(Rank{rank})}; }
constexpr Tag to_tag(int tag) { return Tag{tag}; }
constexpr int from_tag(Tag tag) { return tag; }

/// As Open MPI is usually built, its C++ bindings throw nothing.
inline bool means_return(MPI_Errhandler handler) {
  return handler == MPI_ERRORS_RETURN || handler == from_integer<MPI_Errhandler>(throwing_handler);
}

/// Open MPI has a number for each level of a machine, from a hardware thread to a cluster.
constexpr const char* resource_of_split(int split_type) {
  constexpr std::array resources{"PU",       "Core",    "L1Cache", "L2Cache", "L3Cache", "Package",
                                 "NUMANode", "Machine", "Machine", "Machine", "Machine"};
  return split_type >= 1 && split_type <= std::ssize(resources) ? resources[split_type - 1]
                                                                : nullptr;
}

constexpr std::optional<PredefinedKey> predefined_key(int keyval) {
  constexpr int fault_tolerance = 12;
  if ((keyval < MPI_TAG_UB || keyval > MPI_UNIVERSE_SIZE) && keyval != fault_tolerance)
    return std::nullopt;
  return PredefinedKey{keyval};
}

constexpr std::optional<PredefinedKey> predefined_window_key(int keyval) {
  if (keyval < MPI_WIN_BASE || keyval > MPI_WIN_MODEL) return std::nullopt;
  return PredefinedKey{keyval};
}

}  // namespace weft::mpi::abi

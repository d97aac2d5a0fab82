// What the MPICH ABI fixes beyond the constants of mpi.h.
#pragma once

#include <bit>
#include <optional>

#include "mpi/abi/integer_codec.hpp"
#include "mpi/abi/mpich/symbols.hpp"

// The core library has no MPI name, so it reaches these through what libweft.so has told it.
#define MPI_UNWEIGHTED weft_mpich_symbols.unweighted
#define MPI_WEIGHTS_EMPTY weft_mpich_symbols.weights_empty
#define MPIR_Dup_fn weft_mpich_symbols.dup_function

#define WEFT_ABI_NAMESPACE mpich_abi

namespace weft::mpi::abi {

/// How a library says that its ABI is not the standard one.
inline constexpr int major_version = -1;
inline constexpr int minor_version = -1;
/// Of `MPI_Get_library_version`. mpi4py and MPI.jl tell the ABI by how it starts.
inline constexpr const char* version_format =
    "MPICH Version: " MPICH_VERSION "\nThat is the binary interface of Weft {}";
/// Other ABIs count the terminator.
inline constexpr std::size_t longest_info_key = MPI_MAX_INFO_KEY;

constexpr HandleBits predefined_slot(HandleBits bits) {
  return std::rotl(bits, 1) % predefined_slots;
}

static_assert(MPI_PROC_NULL == no_rank && MPI_ANY_SOURCE == any_source && MPI_ANY_TAG == any_tag);

constexpr Rank to_rank(int rank) { return Rank{rank}; }
constexpr int from_rank(Rank rank) { return rank; }
constexpr Tag to_tag(int tag) { return Tag{tag}; }
constexpr int from_tag(Tag tag) { return tag; }

/// MPICH's C++ bindings install one more handler before they throw by themselves.
inline bool means_return(MPI_Errhandler handler) {
  return handler == MPI_ERRORS_RETURN || handler == 0x54000002;
}

inline bool is_ignored_in_fortran(const void* status) {
  return weft_mpich_symbols.is_ignored(status);
}

/// The hardware that a split of the ABI's own goes by, or null. MPICH adds a split by
/// neighbourhood, of whose hints Weft knows none.
constexpr const char* resource_of_split(int split_type) { return split_type == 5 ? "" : nullptr; }

/// Fortran has a key of its own, one above C's.
constexpr std::optional<PredefinedKey> predefined_key_among(int first, int last, int keyval) {
  if (keyval < first || keyval > last + 1) return std::nullopt;
  const bool is_fortran = keyval % 2 == 0;
  return PredefinedKey{keyval - int{is_fortran}, is_fortran};
}

/// For the attributes that every communicator has.
constexpr std::optional<PredefinedKey> predefined_key(int keyval) {
  return predefined_key_among(MPI_TAG_UB, MPI_APPNUM, keyval);
}

constexpr std::optional<PredefinedKey> predefined_window_key(int keyval) {
  return predefined_key_among(MPI_WIN_BASE, MPI_WIN_MODEL, keyval);
}

}  // namespace weft::mpi::abi

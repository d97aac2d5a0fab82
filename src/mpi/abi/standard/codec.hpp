// What the standard ABI of MPI 5 fixes beyond the constants of mpi.h. The names mean what those in
// mpich/codec.hpp do.
#pragma once

#include <optional>

#include "mpi/abi/integer_codec.hpp"

#define WEFT_ABI_NAMESPACE standard_abi

namespace weft::mpi::abi {

inline constexpr int major_version = MPI_ABI_VERSION;
inline constexpr int minor_version = MPI_ABI_SUBVERSION;
inline constexpr const char* version_format = "Weft {}";
inline constexpr std::size_t longest_info_key = MPI_MAX_INFO_KEY - 1;

constexpr HandleBits predefined_slot(HandleBits bits) { return bits % predefined_slots; }

// The special values trade places with those of the core, so that an invalid one stays invalid.
// NOLINTBEGIN(misc-redundant-expression): the macros are these very numbers
static_assert(MPI_PROC_NULL == -3 && no_rank == -1 && MPI_ANY_SOURCE == -1 && any_source == -2);
static_assert(MPI_ANY_TAG == -2 && any_tag == -1);
// NOLINTEND(misc-redundant-expression)

constexpr Rank to_rank(int rank) {
  if (rank == MPI_PROC_NULL) return no_rank;
  return Rank{rank == -1 || rank == -2 ? rank - 1 : rank};
}
constexpr int from_rank(Rank rank) {
  if (rank == no_rank) return MPI_PROC_NULL;
  return rank == -2 || rank == -3 ? rank + 1 : int{rank};
}
constexpr int from_tag(Tag tag) { return tag == -1 || tag == -2 ? -3 - tag : int{tag}; }
constexpr Tag to_tag(int tag) { return Tag{from_tag(Tag{tag})}; }

inline bool means_return(MPI_Errhandler handler) { return handler == MPI_ERRORS_RETURN; }

constexpr const char* resource_of_split(int /*split_type*/) { return nullptr; }

constexpr std::optional<PredefinedKey> predefined_key(int keyval) {
  if (keyval < MPI_TAG_UB || keyval > MPI_UNIVERSE_SIZE) return std::nullopt;
  return PredefinedKey{keyval};
}

constexpr std::optional<PredefinedKey> predefined_window_key(int keyval) {
  if (keyval < MPI_WIN_BASE || keyval > MPI_WIN_MODEL) return std::nullopt;
  return PredefinedKey{keyval};
}

}  // namespace weft::mpi::abi

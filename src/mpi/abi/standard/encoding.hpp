// What the standard ABI of MPI 5 fixes beyond the constants of mpi.h. The names mean what those in
// mpich/encoding.hpp do.
#pragma once

#include <mpi.h>

#include <optional>

#include <weft/types.hpp>

#include "mpi/abi/handle_bits.hpp"

#define WEFT_ABI_NAMESPACE standard_abi

namespace weft::mpi::abi {

inline constexpr int major_version = MPI_ABI_VERSION;
inline constexpr int minor_version = MPI_ABI_SUBVERSION;

inline HandleBits null_handle(Kind kind) {
  switch (kind) {
    case Kind::communicator:
      return bits_of(MPI_COMM_NULL);
    case Kind::group:
      return bits_of(MPI_GROUP_NULL);
    case Kind::datatype:
      return bits_of(MPI_DATATYPE_NULL);
    case Kind::errhandler:
      return bits_of(MPI_ERRHANDLER_NULL);
    case Kind::op:
      return bits_of(MPI_OP_NULL);
    case Kind::info:
      return bits_of(MPI_INFO_NULL);
    case Kind::window:
      return bits_of(MPI_WIN_NULL);
    case Kind::request:
      return bits_of(MPI_REQUEST_NULL);
    case Kind::message:
      return bits_of(MPI_MESSAGE_NULL);
    case Kind::session:
      return bits_of(MPI_SESSION_NULL);
    case Kind::keyval:
      break;
  }
  return MPI_KEYVAL_INVALID;
}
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

constexpr bool is_foreign_split(int /*split_type*/) { return false; }

constexpr std::optional<PredefinedKey> predefined_key(int keyval) {
  if (keyval < MPI_TAG_UB || keyval > MPI_UNIVERSE_SIZE) return std::nullopt;
  return PredefinedKey{keyval};
}

constexpr std::optional<PredefinedKey> predefined_window_key(int keyval) {
  if (keyval < MPI_WIN_BASE || keyval > MPI_WIN_MODEL) return std::nullopt;
  return PredefinedKey{keyval};
}

}  // namespace weft::mpi::abi

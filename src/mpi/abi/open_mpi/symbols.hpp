#pragma once

#include <mpi.h>

#include <weft/export.hpp>

#include <array>
#include <concepts>

#include "mpi/abi/handle_bits.hpp"

namespace weft::mpi::abi {

/// The bits of a predefined handle are its number in Fortran, plus the first of its kind.
struct Slots {
  HandleBits first;
  HandleBits count;
};

template <class Handle, class First, class... Others>
constexpr Slots small_slots_of(HandleBits first = 32) {
  constexpr HandleBits count = 8;
  if constexpr (std::same_as<Handle, First>) {
    return {first, count};
  } else {
    return small_slots_of<Handle, Others...>(first + count);
  }
}

template <class Handle>
inline constexpr Slots slots_of =
    small_slots_of<Handle, MPI_Comm, MPI_Errhandler, MPI_File, MPI_Group, MPI_Info, MPI_Message,
                   MPI_Request, MPI_Session, MPI_Win>();
template <>
inline constexpr Slots slots_of<MPI_Op>{16, 16};
template <>
inline constexpr Slots slots_of<MPI_Datatype>{128, 128};

/// In Fortran, Open MPI 4.1 has this handler where 5 has MPI_ERRORS_ABORT.
inline constexpr HandleBits throwing_handler = 4;

}  // namespace weft::mpi::abi

/// What the bindings need of the symbols that libmpi.so.40 defines. It fills this in as it loads.
struct OpenMpiSymbols {
  /// By their bits. A program may hold the copies that count, so no address is known before.
  std::array<void*, weft::mpi::abi::predefined_slots> objects;
  /// Whether this is one of Fortran's forms of MPI_STATUS_IGNORE.
  bool (*is_ignored)(const void* status);
};

extern "C" WEFT_EXPORT OpenMpiSymbols weft_open_mpi_symbols;

/// The operator's function gets `callback` as a fifth argument.
extern "C" int MPII_Op_set_cxx_callback(MPI_Op op, void (*callback)());

#pragma once

#include <mpi.h>

#include <weft/export.hpp>

/// What the bindings need of the symbols that libweft.so defines. It fills this in as it loads.
struct MpichSymbols {
  int* unweighted;
  int* weights_empty;
  MPI_Comm_copy_attr_function* dup_function;
  /// Whether this is one of Fortran's forms of MPI_STATUS_IGNORE.
  bool (*is_ignored)(const void* status);
};

extern "C" WEFT_EXPORT MpichSymbols weft_mpich_symbols;

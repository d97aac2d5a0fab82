// Gives each function in unsupported.def a symbol.
#include "mpi/unsupported.hpp"

#include <weft/export.hpp>

#include <boost/preprocessor/facilities/intercept.hpp>
#include <boost/preprocessor/punctuation/comma_if.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>

// Every argument of an MPI function is an integer or a pointer, and so takes one word.
using Word = std::uintptr_t;

#define WEFT_DEFINE(name, parameters, result)                      \
  extern "C" WEFT_EXPORT int P##name parameters { return result; } \
  extern "C" WEFT_EXPORT int name parameters __attribute__((weak, alias("P" #name)));

#define AREA(title)
#define ABSENT(name) WEFT_DEFINE(name, (), weft::mpi::raise_unsupported(#name, 0))
#define ABSENT_QUIETLY(name) WEFT_DEFINE(name, (), weft::mpi::unsupported_code(#name))
#define ABSENT_ON(name, position)                                                                  \
  WEFT_DEFINE(name,                                                                                \
              (BOOST_PP_ENUM_PARAMS(position, Word BOOST_PP_INTERCEPT) BOOST_PP_COMMA_IF(position) \
                   Word comm),                                                                     \
              weft::mpi::raise_unsupported(#name, comm))

#include "mpi/unsupported.def"
#ifndef WEFT_STANDARD_ABI
#include "mpi/abi/mpich/extensions.def"
#endif

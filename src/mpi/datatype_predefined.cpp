// The named datatypes, and the calls that choose among the predefined ones.
#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <span>
#include <tuple>

#include "mpi/datatype.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

using enum impl::Element;

void predefine(MPI_Datatype handle, const char* name, const impl::Datatype& data) {
  Type::predefine(data, {}, handle).name.set(name);
}

/// A Fortran kind, with its decimal precision and exponent range.
struct FortranKind {
  int precision;
  int range;
  impl::Element element;
};

constexpr auto integer_kinds = std::to_array<FortranKind>(
    {{0, 2, int8}, {0, 4, int16}, {0, 9, int32}, {0, 18, int64}, {0, 38, int128}});
constexpr auto real_kinds = std::to_array<FortranKind>(
    {{6, 37, float32}, {15, 307, float64}, {18, 4931, long_double}, {33, 4931, float128}});
constexpr auto complex_kinds = std::to_array<FortranKind>({{6, 37, complex_float32},
                                                           {15, 307, complex_float64},
                                                           {18, 4931, complex_long_double},
                                                           {33, 4931, complex_float128}});

/// The same arguments give the same handle, since the program cannot free it.
MPI_Datatype fortran_type(int combiner, std::span<const FortranKind> kinds, int p, int r) {
  if (p == MPI_UNDEFINED && r == MPI_UNDEFINED) {
    fail(MPI_ERR_ARG, "neither a precision nor a range is given");
  }
  const auto kind = std::ranges::find_if(
      kinds, [&](const FortranKind& each) { return p <= each.precision && r <= each.range; });
  if (kind == kinds.end()) {
    fail(MPI_ERR_ARG, "no Fortran kind has precision {} and range {}", std::max(p, 0),
         std::max(r, 0));
  }
  static std::mutex mutex;
  static std::map<std::tuple<int, int, int>, MPI_Datatype> made;
  const std::lock_guard lock{mutex};
  if (const auto known = made.find({combiner, p, r}); known != made.end()) return known->second;
  Recipe recipe{combiner,
                combiner == MPI_COMBINER_F90_INTEGER ? std::vector{r} : std::vector{p, r}};
  const Type& type = Type::predefine(impl::predefined(kind->element), std::move(recipe));
  return made[{combiner, p, r}] = type.handle();
}

std::vector<MPI_Datatype> sized_types(int typeclass) {
  switch (typeclass) {
    case MPI_TYPECLASS_INTEGER:
      return {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16};
    case MPI_TYPECLASS_REAL:
      return {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16};
    case MPI_TYPECLASS_COMPLEX:
      return {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32};
    default:
      fail(MPI_ERR_ARG, "typeclass is {}, which is none of the MPI_TYPECLASS_ values", typeclass);
  }
}

}  // namespace

#define WEFT_NAMED(handle, element) predefine(handle, #handle, impl::predefined(element))

static void predefine_c_datatypes() {
  WEFT_NAMED(MPI_BYTE, byte);
  WEFT_NAMED(MPI_PACKED, byte);
  WEFT_NAMED(MPI_AINT, int64);
  WEFT_NAMED(MPI_OFFSET, int64);
  WEFT_NAMED(MPI_COUNT, int64);
  WEFT_NAMED(MPI_CHAR, character);
  WEFT_NAMED(MPI_WCHAR, wide_character);
  WEFT_NAMED(MPI_SIGNED_CHAR, int8);
  WEFT_NAMED(MPI_SHORT, int16);
  WEFT_NAMED(MPI_INT, int32);
  WEFT_NAMED(MPI_LONG, signed_long);
  WEFT_NAMED(MPI_LONG_LONG_INT, int64);
  WEFT_NAMED(MPI_UNSIGNED_CHAR, uint8);
  WEFT_NAMED(MPI_UNSIGNED_SHORT, uint16);
  WEFT_NAMED(MPI_UNSIGNED, uint32);
  WEFT_NAMED(MPI_UNSIGNED_LONG, unsigned_long);
  WEFT_NAMED(MPI_UNSIGNED_LONG_LONG, uint64);
  WEFT_NAMED(MPI_INT8_T, int8);
  WEFT_NAMED(MPI_INT16_T, int16);
  WEFT_NAMED(MPI_INT32_T, int32);
  WEFT_NAMED(MPI_INT64_T, int64);
  WEFT_NAMED(MPI_UINT8_T, uint8);
  WEFT_NAMED(MPI_UINT16_T, uint16);
  WEFT_NAMED(MPI_UINT32_T, uint32);
  WEFT_NAMED(MPI_UINT64_T, uint64);
#ifdef MPIX_C_FLOAT16
  WEFT_NAMED(MPIX_C_FLOAT16, float16);
#endif
#ifdef MPIX_BFLOAT16
  WEFT_NAMED(MPIX_BFLOAT16, bfloat16);
#endif
  WEFT_NAMED(MPI_FLOAT, float32);
  WEFT_NAMED(MPI_DOUBLE, float64);
  WEFT_NAMED(MPI_LONG_DOUBLE, long_double);
  WEFT_NAMED(MPI_C_BOOL, boolean);
  WEFT_NAMED(MPI_C_COMPLEX, complex_float32);
  WEFT_NAMED(MPI_C_DOUBLE_COMPLEX, complex_float64);
  WEFT_NAMED(MPI_C_LONG_DOUBLE_COMPLEX, complex_long_double);
  WEFT_NAMED(MPI_CXX_BOOL, boolean);
  WEFT_NAMED(MPI_CXX_FLOAT_COMPLEX, complex_float32);
  WEFT_NAMED(MPI_CXX_DOUBLE_COMPLEX, complex_float64);
  WEFT_NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX, complex_long_double);
}

void predefine_datatypes() {
  predefine_c_datatypes();
  WEFT_NAMED(MPI_CHARACTER, character);
  WEFT_NAMED(MPI_INTEGER, int32);
  WEFT_NAMED(MPI_INTEGER1, int8);
  WEFT_NAMED(MPI_INTEGER2, int16);
  WEFT_NAMED(MPI_INTEGER4, int32);
  WEFT_NAMED(MPI_INTEGER8, int64);
  WEFT_NAMED(MPI_INTEGER16, int128);
  WEFT_NAMED(MPI_REAL, float32);
  WEFT_NAMED(MPI_DOUBLE_PRECISION, float64);
  WEFT_NAMED(MPI_REAL2, float16);
  WEFT_NAMED(MPI_REAL4, float32);
  WEFT_NAMED(MPI_REAL8, float64);
  WEFT_NAMED(MPI_REAL16, float128);
  WEFT_NAMED(MPI_COMPLEX, complex_float32);
  WEFT_NAMED(MPI_DOUBLE_COMPLEX, complex_float64);
  WEFT_NAMED(MPI_COMPLEX4, complex_float16);
  WEFT_NAMED(MPI_COMPLEX8, complex_float32);
  WEFT_NAMED(MPI_COMPLEX16, complex_float64);
  WEFT_NAMED(MPI_COMPLEX32, complex_float128);
  WEFT_NAMED(MPI_LOGICAL, logical32);
  WEFT_NAMED(MPI_LOGICAL1, logical8);
  WEFT_NAMED(MPI_LOGICAL2, logical16);
  WEFT_NAMED(MPI_LOGICAL4, logical32);
  WEFT_NAMED(MPI_LOGICAL8, logical64);
  WEFT_NAMED(MPI_LOGICAL16, logical128);
  WEFT_NAMED(MPI_SHORT_INT, short_int);
  WEFT_NAMED(MPI_LONG_INT, long_int);
  WEFT_NAMED(MPI_FLOAT_INT, float_int);
  WEFT_NAMED(MPI_DOUBLE_INT, double_int);
  WEFT_NAMED(MPI_LONG_DOUBLE_INT, long_double_int);
  WEFT_NAMED(MPI_2INT, int_int);
  WEFT_NAMED(MPI_2INTEGER, int_int);
  WEFT_NAMED(MPI_2REAL, float_float);
  WEFT_NAMED(MPI_2DOUBLE_PRECISION, double_double);
#ifdef MPI_LB
  predefine(MPI_LB, "MPI_LB", impl::lower_bound_marker());
  predefine(MPI_UB, "MPI_UB", impl::upper_bound_marker());
#endif
}

WEFT_MPI(MPI_Type_create_f90_integer, int r, MPI_Datatype& newtype) {
  newtype = fortran_type(MPI_COMBINER_F90_INTEGER, integer_kinds, MPI_UNDEFINED, r);
}

WEFT_MPI(MPI_Type_create_f90_real, int p, int r, MPI_Datatype& newtype) {
  newtype = fortran_type(MPI_COMBINER_F90_REAL, real_kinds, p, r);
}

WEFT_MPI(MPI_Type_create_f90_complex, int p, int r, MPI_Datatype& newtype) {
  newtype = fortran_type(MPI_COMBINER_F90_COMPLEX, complex_kinds, p, r);
}

WEFT_MPI(MPI_Type_match_size, int typeclass, int size, MPI_Datatype& datatype) {
  for (const MPI_Datatype candidate : sized_types(typeclass)) {
    if (committed_type(candidate).extent() != size) continue;
    datatype = candidate;
    return;
  }
  fail(MPI_ERR_ARG, "size is {}, which no type of typeclass {} has", size, typeclass);
}

WEFT_MPI(MPI_Type_get_value_index, const Type& value_type, const Type& index_type,
         MPI_Datatype& pair_type) {
  const auto pairs = std::to_array<std::array<MPI_Datatype, 3>>({
      {MPI_SHORT, MPI_INT, MPI_SHORT_INT},
      {MPI_INT, MPI_INT, MPI_2INT},
      {MPI_LONG, MPI_INT, MPI_LONG_INT},
      {MPI_FLOAT, MPI_INT, MPI_FLOAT_INT},
      {MPI_DOUBLE, MPI_INT, MPI_DOUBLE_INT},
      {MPI_LONG_DOUBLE, MPI_INT, MPI_LONG_DOUBLE_INT},
      {MPI_INTEGER, MPI_INTEGER, MPI_2INTEGER},
      {MPI_REAL, MPI_REAL, MPI_2REAL},
      {MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_2DOUBLE_PRECISION},
  });
  pair_type = MPI_DATATYPE_NULL;
  for (const auto& [value, index, pair] : pairs) {
    if (value == value_type.handle() && index == index_type.handle()) pair_type = pair;
  }
}

}  // namespace weft::mpi

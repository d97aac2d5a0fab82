// What MPI 5 lets a program ask about the binary interface, and handles as integers.
#include <algorithm>
#include <bit>
#include <cstring>

#include "data/values.hpp"
#include "mpi/entry.hpp"
#include "mpi/info.hpp"

namespace weft::mpi {
namespace {

// All these types work, but the release that an interface stands in for may have no names for them.
#if defined(WEFT_STANDARD_ABI)
constexpr bool names_sized_logicals = true;
constexpr bool names_rare_types = true;
#elif defined(WEFT_OPEN_MPI_ABI)
constexpr bool names_sized_logicals = true;
constexpr bool names_rare_types = false;
#else
constexpr bool names_sized_logicals = false;
constexpr bool names_rare_types = false;
#endif

/// Weft's Fortran types are fixed, as those of gfortran by default.
Info::Entries fortran_types() {
  Info::Entries entries{{"mpi_logical_size", "4"},
                        {"mpi_integer_size", "4"},
                        {"mpi_real_size", "4"},
                        {"mpi_double_precision_size", "8"}};
  const auto add = [&](std::initializer_list<const char*> types, bool are_supported) {
    for (const char* const type : types)
      entries.emplace_back(fmt::format("mpi_{}_supported", type), are_supported ? "true" : "false");
  };
  add({"logical1", "logical2", "logical4", "logical8"}, names_sized_logicals);
  add({"integer1", "integer2", "integer4", "integer8", "real4", "real8", "real16", "complex8",
       "complex16", "complex32", "double_complex"},
      true);
  add({"logical16", "integer16", "real2", "complex4"}, names_rare_types);
  return entries;
}

/// A Fortran logical of that size: 1 for true and 0 for false.
std::span<const std::byte> logical(int size, bool value) {
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::array<impl::Uint128, 2> values{0, 1};
  if (size > 16 || !std::has_single_bit(not_negative(size, "logical_size", MPI_ERR_ARG))) {
    fail(MPI_ERR_ARG, "logical_size is {}, but must be 1, 2, 4, 8 or 16", size);
  }
  return as_bytes(std::span{&values[value ? 1 : 0], 1}).first(size);
}

}  // namespace

WEFT_MPI_ANY_TIME(MPI_Abi_get_version, int& major, int& minor) {
  major = abi::major_version;
  minor = abi::minor_version;
}

WEFT_MPI_ANY_TIME(MPI_Abi_get_info, MPI_Info& info) {
  info = create_info({{"mpi_aint_size", std::to_string(sizeof(MPI_Aint))},
                      {"mpi_count_size", std::to_string(sizeof(MPI_Count))},
                      {"mpi_offset_size", std::to_string(sizeof(MPI_Offset))}});
}

WEFT_MPI_ANY_TIME(MPI_Abi_get_fortran_info, MPI_Info& info) { info = create_info(fortran_types()); }

WEFT_MPI_ANY_TIME(MPI_Abi_set_fortran_info, const Info& info) {
  for (const auto& [key, own] : fortran_types()) {
    const std::string given = info.get(key).value_or(own);
    if (key.ends_with("_size") && given != own) {
      fail(MPI_ERR_ABI, "{} is {}, but in Weft it is {}", key, given, own);
    }
  }
}

WEFT_MPI_ANY_TIME(MPI_Abi_get_fortran_booleans, int logical_size, std::byte& logical_true,
                  std::byte& logical_false, int& is_set) {
  std::ranges::copy(logical(logical_size, true), &logical_true);
  std::ranges::copy(logical(logical_size, false), &logical_false);
  is_set = 1;
}

WEFT_MPI_ANY_TIME(MPI_Abi_set_fortran_booleans, int logical_size, std::byte& logical_true,
                  std::byte& logical_false) {
  const auto is = [&](bool value, const std::byte& given) {
    const std::span<const std::byte> own = logical(logical_size, value);
    return std::memcmp(&given, own.data(), own.size()) == 0;
  };
  if (!is(true, logical_true) || !is(false, logical_false)) {
    fail(MPI_ERR_ABI, "in Weft a Fortran logical is 1 for true and 0 for false");
  }
}

WEFT_MPI_HANDLES_AS_INTEGERS(_toint, _fromint)

}  // namespace weft::mpi

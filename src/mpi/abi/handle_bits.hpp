// How the handles that Weft gives out are made up, in either ABI.
#pragma once

#include <cstdint>
#include <type_traits>

namespace weft::mpi::abi {

/// A handle of any kind as a number. From the top: 2 bits of origin, 4 of kind and 26 of payload.
using HandleBits = std::uint32_t;

enum class Kind : HandleBits {
  communicator = 1,
  group = 2,
  datatype = 3,
  errhandler = 5,
  op = 6,
  info = 7,
  window = 8,
  keyval = 9,
  request = 11,
  message = 12,
  session = 14,
};

/// Who knows what the payload means.
enum class Origin : HandleBits { none, predefined, core, table };

inline constexpr int payload_bits = 26;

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

constexpr HandleBits encode(Origin origin, Kind kind, HandleBits payload) {
  return static_cast<HandleBits>(origin) << 30 | static_cast<HandleBits>(kind) << payload_bits |
         payload;
}
constexpr HandleBits payload_of(HandleBits bits) { return bits & ((1U << payload_bits) - 1); }
constexpr bool is_from(Origin origin, Kind kind, HandleBits bits) {
  return bits - payload_of(bits) == encode(origin, kind, 0);
}

/// Each predefined handle of a kind has a slot of its own below this.
inline constexpr HandleBits predefined_slots = 256;

struct PredefinedKey {
  int keyval;
  /// The integer itself is read, and not its address.
  bool by_value = false;
};

}  // namespace weft::mpi::abi

// The number by which the bindings know a handle, whatever the ABI makes of it.
#pragma once

#include <cstdint>

namespace weft::mpi::abi {

/// A handle of any kind as a number. From the top: 2 bits of origin, 4 of kind and 26 of payload.
using HandleBits = std::uint32_t;

enum class Kind : HandleBits {
  communicator = 1,
  group = 2,
  datatype = 3,
  file = 4,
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

// How the MPICH ABI encodes handles, ranks, tags and statuses. Nothing outside abi/ knows this.
#pragma once

#include <mpi.h>

#include <cstdint>

#include <weft/types.hpp>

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

template <class Handle>
constexpr Handle handle_from(HandleBits bits) {
  return static_cast<Handle>(bits);
}

constexpr HandleBits encode(Origin origin, Kind kind, HandleBits payload) {
  return static_cast<HandleBits>(origin) << 30 | static_cast<HandleBits>(kind) << payload_bits |
         payload;
}
constexpr HandleBits payload_of(HandleBits bits) { return bits & ((1U << payload_bits) - 1); }
constexpr bool is_from(Origin origin, Kind kind, HandleBits bits) {
  return bits - payload_of(bits) == encode(origin, kind, 0);
}
constexpr HandleBits null_handle(Kind kind) {
  return encode(Origin::none, kind == Kind::message ? Kind::request : kind, 0);
}

/// Each predefined handle of a kind has a slot of its own below this.
inline constexpr HandleBits predefined_slots = 256;
constexpr HandleBits predefined_slot(HandleBits bits) { return (bits & 0x7f) | (bits >> 31 << 7); }

/// The request of every send that was over before its call returned.
inline constexpr MPI_Request completed_request = 0x6c000001;
/// What MPICH's C++ bindings install before they throw by themselves. To C it means "return".
inline constexpr MPI_Errhandler errors_throw = 0x54000002;

/// A kind of split that MPICH adds. Weft knows none of its hints, so it gives no communicator.
inline constexpr int split_by_neighbourhood = 5;

/// A handle of any kind, as it is passed to a callback.
using AnyHandle = MPI_Comm;
constexpr AnyHandle any_handle(int handle) { return handle; }

static_assert(MPI_PROC_NULL == no_rank && MPI_ANY_SOURCE == any_source && MPI_ANY_TAG == any_tag);

constexpr Rank to_rank(int rank) { return Rank{rank}; }
constexpr int from_rank(Rank rank) { return rank; }
constexpr Tag to_tag(int tag) { return Tag{tag}; }
constexpr int from_tag(Tag tag) { return tag; }

inline Bytes bytes_in(const MPI_Status& status) {
  const std::size_t high = static_cast<std::uint32_t>(status.weft_bytes_high) >> 1;
  return Bytes{high << 32 | static_cast<std::uint32_t>(status.weft_bytes_low)};
}
inline bool is_cancelled(const MPI_Status& status) { return (status.weft_bytes_high & 1) != 0; }

inline void set_outcome(MPI_Status& status, Bytes bytes, bool cancelled) {
  status.weft_bytes_low = static_cast<int>(bytes & 0xffffffff);
  status.weft_bytes_high = static_cast<int>(bytes >> 32 << 1 | std::size_t{cancelled});
}
inline void set_bytes(MPI_Status& status, Bytes bytes) {
  set_outcome(status, bytes, is_cancelled(status));
}

/// Leaves `MPI_ERROR` alone, as all calls but those on several requests must.
inline void store(MPI_Status& to, const Status& from) {
  set_outcome(to, from.bytes, from.cancelled);
  to.MPI_SOURCE = from_rank(from.source);
  to.MPI_TAG = from_tag(from.tag);
}

inline Status load(const MPI_Status& from) {
  return {to_rank(from.MPI_SOURCE), to_tag(from.MPI_TAG), bytes_in(from), is_cancelled(from)};
}

}  // namespace weft::mpi::abi

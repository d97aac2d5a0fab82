// How one process names memory that another has exposed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/error.hpp>

#include "process/process.hpp"
#include "transport/transport.hpp"

namespace weft::impl::rma {

enum class Permission : std::uint16_t { none = 0, read = 1, write = 2, signal = 4, all = 7 };

constexpr Permission operator|(Permission a, Permission b) {
  return static_cast<Permission>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr bool allows(Permission given, Permission wanted) { return (given | wanted) == given; }
/// What a transfer does at its other end.
constexpr Permission opposite(Permission use) {
  return use == Permission::read ? Permission::write : Permission::read;
}

/// Where a network's key to the memory comes from.
enum class Keying : std::uint16_t {
  none,
  on_request,  ///< from the owner, for one transfer
  carried,     ///< from the descriptor
};

/// Names an exposure among all that a context ever makes.
using ExposureId = std::uint64_t;

/// Set in every id, so that neither zeros nor a small number or an address can pass for one.
inline constexpr ExposureId exposure_mark = ExposureId{1} << 63;
constexpr bool is_exposure_id(ExposureId id) { return (id & exposure_mark) != 0; }

/// What an operation wants of an exposure. For a signal, the counter and its new value.
struct RemoteRange {
  ExposureId id = 0;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

/// Plain bytes, which may travel in any message and be passed on. It serves in the context that has
/// the same number as its owner's. The owner trusts none of it.
struct Descriptor {
  /// The same bytes from `from` on, or fewer. Fails if they reach past this descriptor's end.
  [[nodiscard]] Descriptor part(std::size_t from, std::size_t bytes) const;
  /// Fails if this descriptor does not allow as much.
  [[nodiscard]] Descriptor limited_to(Permission less) const;
  [[nodiscard]] RemoteRange range() const { return {id, offset, length}; }

  ExposureId id = 0;
  /// In packed bytes of the exposure.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  /// The owner's `RegionOptions::value`.
  std::uint64_t value = 0;
  /// Where its `SharedRegion` lies in the file of its owner's node, or 0.
  std::uint64_t shared_region = 0;
  /// The start of the exposure, if the key is carried.
  RemoteMemory registered;
  /// Its rank in its own job. A receiver in another job must put its own index for it here.
  Process owner{-1};
  Permission permission = Permission::none;
  Keying keying = Keying::none;
};

static_assert(sizeof(Descriptor) == 64 && std::is_trivially_copyable_v<Descriptor>);

enum class Ack : std::uint8_t {
  granted,
  unknown,
  forbidden,
  out_of_range,
  misaligned,
  unregistered,
  lost,  ///< the owner is lost; never sent in a packet
};

constexpr bool lies_within(std::uint64_t offset, std::uint64_t length, std::uint64_t size) {
  return offset <= size && length <= size - offset;
}

/// Says why `owner` refuses such an operation.
[[gnu::cold]] Error refusal(Ack ack, Permission use, Process owner, const RemoteRange& range);

}  // namespace weft::impl::rma

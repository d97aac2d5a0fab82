// What a message is matched on.
#pragma once

#include <cstdint>

#include <weft/types.hpp>

namespace weft::impl {

/// The same on all of a communicator's ranks, and unique among each rank's live communicators.
using CommunicatorId = Number<struct CommunicatorIdMeaning, std::uint32_t>;
inline constexpr std::uint32_t max_communicators = 1U << 29;

/// A communicator's kinds of message, which never match each other.
enum class Traffic : std::uint8_t {
  user,
  collective,
  persistent,  ///< of persistent collectives, which are numbered as they are created
  setup,       ///< of a communicator that all ranks are making from this one, until it has an id
  subset,      ///< likewise, where only some ranks take part
  bridge,      ///< between two leaders who are connecting their groups
  connection,  ///< among those groups, which share no id and so use a leader's process number
  partitioned,
};

struct Envelope {
  /// `any_tag` as it stands in `tag`.
  static constexpr std::uint64_t open_tag = ~std::uint64_t{0};

  static constexpr std::uint32_t context_id_of(CommunicatorId id, Traffic traffic) {
    return id << 3 | static_cast<std::uint32_t>(traffic);
  }

  std::uint32_t context_id = 0;
  /// The sender's rank, or in Weft's own traffic its process.
  Rank source{};
  /// The user's tag, or a plan's call, fragment and ordinal.
  std::uint64_t tag = 0;

  [[nodiscard]] CommunicatorId communicator() const { return CommunicatorId{context_id >> 3}; }
  [[nodiscard]] Traffic traffic() const { return static_cast<Traffic>(context_id & 7); }
  bool operator==(const Envelope&) const = default;
};

}  // namespace weft::impl

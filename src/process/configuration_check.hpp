// What all ranks of a job must have in common: the wire version, the shared settings and a key.
// Rank 0 publishes its configuration, and each other rank matches it or refuses to start.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "process/launcher.hpp"

namespace weft::impl {

/// Raise it with any change to what ranks send, publish or share in memory.
inline constexpr int wire_version = 6;

/// A value that a later layer derives from settings. The name and the value are one word each.
struct SharedValue {
  std::string_view name;
  std::string_view description;
  std::string value;
};

/// Call this before start-up's fence.
void publish_configuration(Launcher& launcher, std::span<const SharedValue> more = {});

/// Call this right after that fence, before reading anything else that a peer has published.
/// Throws `Errc::setting`, with both values, where this rank differs from rank 0. Returns the job's
/// key.
JobKey check_configuration(Launcher& launcher, std::span<const SharedValue> more = {});

}  // namespace weft::impl

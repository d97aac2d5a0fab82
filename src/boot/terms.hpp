// What all ranks of a job must have in common: the wire version, the shared settings and a key.
// Rank 0 states its terms, and each other rank takes them or refuses to start.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "boot/launcher.hpp"

namespace weft::impl {

/// Raise it with any change to what ranks send, publish or share in memory.
inline constexpr int wire_version = 3;

/// One that a later layer derives from settings. The name and the value are one word each.
struct Term {
  std::string_view name;
  std::string_view description;
  std::string value;
};

/// Call this before start-up's fence.
void offer_terms(Launcher& launcher, std::span<const Term> more = {});

/// Call this right after that fence, before reading anything else that a peer has published.
/// Throws `Errc::setting`, with both values, where this rank differs from rank 0. Returns the job's
/// key: a random number that tells its messages from those of other jobs.
std::uint64_t accept_terms(Launcher& launcher, std::span<const Term> more = {});

}  // namespace weft::impl

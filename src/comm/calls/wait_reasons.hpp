// What a thread that has waited for a while is waiting for. No context may be held.
#pragma once

#include <algorithm>

#include "base/long_wait.hpp"
#include "coll/wait_reason.hpp"
#include "comm/communicator.hpp"

namespace weft::impl {

struct Request;

[[gnu::cold]] WaitDescription awaiting(const Request& request);
[[gnu::cold]] WaitDescription awaiting_message(const Communicator& communicator,
                                               const Envelope& key);
/// For a wait that any of the communicator's ranks may end.
[[gnu::cold]] WaitDescription awaiting_members(const Communicator& communicator,
                                               const std::string& what);
[[gnu::cold]] WaitDescription awaiting_collective(const Communicator& communicator,
                                                  const WaitReason& wait_reason);

// For the profile.
Holdup holdup_of(const Request& request);
Holdup holdup_of_message(const Communicator& communicator, const Envelope& key);
Holdup holdup_of_collective(const Communicator& communicator, const WaitReason& wait_reason,
                            std::size_t fragment_bytes);

/// For a wait for any of `handles`. `open_request` gives null for those that are not waited for.
Holdup holdup_of_any(const auto& handles, const auto& open_request) {
  constexpr std::size_t most_looked_at = 16;
  Holdup longest{.grace = {}};
  for (const auto& handle : handles.first(std::min(handles.size(), most_looked_at))) {
    if (const Request* const request = open_request(handle)) {
      longest.grace = std::max(longest.grace, holdup_of(*request).grace);
    }
  }
  return longest;
}

inline auto awaited(const Request& request) {
  struct Awaited {
    WaitDescription operator()() const { return awaiting(request); }
    [[nodiscard]] Holdup holdup() const { return holdup_of(request); }

    const Request& request;
  };
  return Awaited{request};
}

}  // namespace weft::impl

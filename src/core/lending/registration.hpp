// The API's registration modes, in remote memory's terms. These need the home context entered.
#pragma once

#include <span>

#include <weft/descriptor.hpp>

#include "remote/exposed.hpp"

namespace weft::impl::lending {

/// Fails if the mode cannot be had. The terms' own `registering` is ignored.
[[nodiscard]] remote::Exposed expose_in_mode(std::span<const std::byte> memory,
                                             weft::Registration mode, remote::Terms terms);
/// For memory that is exposed for one message, and withdrawn only once its readers have answered.
[[nodiscard]] remote::Exposed expose_for_message(std::span<const std::byte> memory,
                                                 weft::Registration mode,
                                                 remote::Permission permission);

/// If it fails, the mode stays as it was.
void change_mode(remote::Exposed& exposed, std::span<const std::byte> memory,
                 weft::Registration mode, bool deregisters);
void register_or_fail(remote::Exposed& exposed);

}  // namespace weft::impl::lending

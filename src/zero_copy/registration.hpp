// The API's registration modes, as options of RMA regions. These need the home context entered.
#pragma once

#include <span>

#include <weft/descriptor.hpp>

#include "rma/exposed.hpp"

namespace weft::impl::lending {

/// Fails if the mode cannot be had. `options.registering` is ignored.
[[nodiscard]] rma::Exposed expose_in_mode(std::span<const std::byte> memory,
                                          weft::Registration mode, rma::RegionOptions options);
/// For memory that is exposed for one message, and withdrawn only once its readers have acked.
[[nodiscard]] rma::Exposed expose_for_message(std::span<const std::byte> memory,
                                              weft::Registration mode, rma::Permission permission);

/// If it fails, the mode stays as it was.
void change_mode(rma::Exposed& exposed, std::span<const std::byte> memory, weft::Registration mode,
                 bool deregisters);
void register_or_fail(rma::Exposed& exposed);

}  // namespace weft::impl::lending

#pragma once

#include <cstdint>

#include <weft/types.hpp>

namespace weft::impl {

/// Names a request in packets and in MPI handles. It is reused once its request has gone.
using RequestId = Number<struct RequestIdMeaning, std::uint32_t>;
/// What fits in an MPI handle.
inline constexpr std::uint32_t max_requests = 1U << 26;

}  // namespace weft::impl

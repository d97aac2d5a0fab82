#pragma once

#include <cstdint>

namespace weft::impl {

enum class SendMode : std::uint8_t {
  standard,
  synchronous,  ///< completes only once the receiver has matched the message
};

}  // namespace weft::impl

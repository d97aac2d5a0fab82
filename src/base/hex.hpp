// Any bytes as one word of text.
#pragma once

#include <boost/algorithm/hex.hpp>

#include <iterator>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace weft::impl {

inline std::string to_hex(std::string_view bytes) {
  std::string hex;
  boost::algorithm::hex_lower(bytes, std::back_inserter(hex));
  return hex;
}

/// `source` names whoever has sent the word, for the error if it is damaged.
inline std::string from_hex(std::string_view hex, const char* source) try {
  std::string bytes;
  boost::algorithm::unhex(hex, std::back_inserter(bytes));
  return bytes;
} catch (const boost::algorithm::hex_decode_error&) {
  fail(Errc::system, "{} returned a damaged value, '{:.100}'", source, hex);
}

}  // namespace weft::impl

// How a call is cut into fragments, and which ring of the bank they use.
#pragma once

#include <cstddef>

#include "plan/select/selection_key.hpp"

namespace weft::impl {

struct Cut {
  BankRing ring = BankRing::none;
  /// 0 leaves the call in one fragment.
  std::size_t fragment_size = 0;

  /// The length of the first fragment of so many bytes.
  [[nodiscard]] std::size_t length(std::size_t bytes) const {
    return fragment_size != 0 && fragment_size < bytes ? fragment_size : bytes;
  }
  [[nodiscard]] std::size_t count(std::size_t bytes) const {
    return bytes == 0 ? 1 : (bytes - 1) / length(bytes) + 1;
  }
  /// The same, with a shorter last fragment counted in part.
  [[nodiscard]] double portions(std::size_t bytes) const {
    return bytes == 0 ? 1 : static_cast<double>(bytes) / static_cast<double>(length(bytes));
  }
};

/// The algorithm must be able to serve the call.
Cut cut_for(const Algorithm& algorithm, const SelectionKey& key);

}  // namespace weft::impl

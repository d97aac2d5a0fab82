// Holds the bytes of messages that came before their receives. The standard library's pool would
// do, but GCC 12's crashes when memory runs out.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <vector>

#include "base/pool.hpp"

namespace weft::impl {

class PayloadPool {
 public:
  /// Its size is a power of two.
  using Block = std::vector<std::byte>;

  Block& take(std::size_t size) { return pool_for(size).take(std::bit_ceil(size)); }
  void give_back(Block& block) { pool_for(block.size()).give_back(block); }

 private:
  Pool<Block>& pool_for(std::size_t size) { return pools_.at(std::bit_width(size - 1)); }

  std::array<Pool<Block>, 24> pools_;
};

}  // namespace weft::impl

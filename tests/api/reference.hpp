// What each rank contributes to a collective, known to all so that each can work out the result.
#pragma once

#include <cstddef>
#include <vector>

#include "api/trial.hpp"

namespace weft::test {

using Sizes = std::vector<std::size_t>;

/// Differs for each pair of labels and each index, and is odd in its upper half.
inline Word word(int from, int to, std::size_t index) {
  return ((Word(from) << 48 | Word(to) << 32 | index) + 1) * 0x9e3779b97f4a7c15 | Word{1} << 32;
}

inline Words block(int from, int to, std::size_t count) {
  Words words(count);
  for (std::size_t index = 0; index < count; ++index) words[index] = word(from, to, index);
  return words;
}

inline Words blanks(std::size_t count) {
  Words words(count, blank);
  return words;
}

/// The blocks `make(0)` to `make(blocks - 1)`, one after another.
Words joined(std::size_t blocks, const auto& make) {
  Words all;
  for (int index = 0; index < static_cast<int>(blocks); ++index) {
    const Words part = make(index);
    if (index == 0) all.reserve(part.size() * blocks);
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

Sizes sizes_of(std::size_t blocks, const auto& size) {
  Sizes sizes(blocks);
  for (int index = 0; index < static_cast<int>(blocks); ++index) sizes[index] = size(index);
  return sizes;
}

/// The size of a block in a v form: near `count`, or for some blocks zero.
inline std::size_t uneven(std::size_t count, int label) {
  return count == 0 || label % 4 == 2 ? 0 : count + label % 3;
}

}  // namespace weft::test

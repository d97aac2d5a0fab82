#include "data/copy_bytes.hpp"

#include <algorithm>

namespace weft::impl {

void copy_in_short_pieces(std::byte* to, const std::byte* from, std::size_t size) {
  for (std::size_t done = 0; done < size; done += vector_copy_up_to) {
    library_memcpy(to + done, from + done, std::min(vector_copy_up_to, size - done));
  }
}

}  // namespace weft::impl

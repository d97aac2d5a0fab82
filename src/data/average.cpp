#include "data/average.hpp"

#include <algorithm>
#include <array>

#include "data/kernels.hpp"

namespace weft::impl {
namespace {

template <class Real>
void divide_packed(std::byte* values, std::size_t bytes, int count) {
  using Wide = scalar::Wide<Real>;
  const auto divisor = static_cast<Wide>(count);
  for (std::size_t index = 0; index < bytes / sizeof(Real); ++index) {
    std::byte* const value = values + index * sizeof(Real);
    Packed<Real>::store(Real(Wide(Packed<Real>::load(value)) / divisor), value);
  }
}

auto divider_of(Element element) {
  switch (element) {
    case Element::float16:
      return &divide_packed<Float16>;
    case Element::bfloat16:
      return &divide_packed<Bfloat16>;
    case Element::float32:
    case Element::complex_float32:
      return &divide_packed<float>;
    case Element::float64:
    case Element::complex_float64:
      return &divide_packed<double>;
    default:
      return &divide_packed<long double>;
  }
}

}  // namespace

void divide_sums(const View& sums, Element element, int count) {
  const auto divide = divider_of(element);
  if (sums.is_contiguous()) return divide(sums.base, sums.size, count);
  alignas(64) std::array<std::byte, 4096> piece;
  for (std::size_t done = 0; done < sums.size; done += piece.size()) {
    const View part = sums.part(done, std::min(piece.size(), sums.size - done));
    const View packed = View::of(piece.data(), part.size);
    copy(packed, part);
    divide(packed.base, packed.size, count);
    copy(part, packed);
  }
}

}  // namespace weft::impl

#include "data/external32.hpp"

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "data/values.hpp"

namespace weft::impl {
namespace {

/// A value is `numbers` numbers, each of which is converted on its own.
struct Conversion {
  std::size_t numbers;
  std::size_t native_size;
  std::size_t external_size;
  void (*encode)(std::byte* external, const std::byte* native, std::size_t count);
  void (*decode)(const std::byte* external, std::byte* native, std::size_t count);
};

/// Turns native byte order into big-endian, or back.
template <class Digits>
Digits swapped(Digits digits) {
  if constexpr (std::endian::native == std::endian::big) return digits;
  if constexpr (sizeof digits == 4 || sizeof digits == 8) {
    using Word = std::conditional_t<sizeof digits == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<Digits>(boost::endian::endian_reverse(std::bit_cast<Word>(digits)));
  }
  std::ranges::reverse(digits);
  return digits;
}

template <class Native, class External>
Conversion conversion(std::size_t numbers) {
  using Digits = std::array<std::byte, sizeof(External)>;
  return {numbers, sizeof(Native), sizeof(External),
          [](std::byte* external, const std::byte* native, std::size_t count) {
            for (; count != 0; --count, native += sizeof(Native), external += sizeof(External)) {
              const auto value = static_cast<External>(Packed<Native>::load(native));
              Packed<Digits>::store(swapped(std::bit_cast<Digits>(value)), external);
            }
          },
          [](const std::byte* external, std::byte* native, std::size_t count) {
            for (; count != 0; --count, native += sizeof(Native), external += sizeof(External)) {
              const auto value = std::bit_cast<External>(swapped(Packed<Digits>::load(external)));
              Packed<Native>::store(static_cast<Native>(value), native);
            }
          }};
}

Conversion conversion_of(Element element) {
  using enum Element;
  const std::size_t numbers = element >= complex_float16 && element <= complex_float128 ? 2 : 1;
  if (element == signed_long) return conversion<long, std::int32_t>(1);
  if (element == unsigned_long) return conversion<unsigned long, std::uint32_t>(1);
  if (element == wide_character) return conversion<char32_t, std::uint16_t>(1);
  if (element == long_double || element == complex_long_double) {
    return conversion<long double, Float128>(numbers);
  }
  switch (predefined(element).size() / numbers) {
    case 1:
      return conversion<std::uint8_t, std::uint8_t>(numbers);
    case 2:
      return conversion<std::uint16_t, std::uint16_t>(numbers);
    case 4:
      return conversion<std::uint32_t, std::uint32_t>(numbers);
    case 8:
      return conversion<std::uint64_t, std::uint64_t>(numbers);
    default:
      return conversion<Uint128, Uint128>(numbers);
  }
}

/// Calls `convert(how, staged, piece)` for consecutive pieces of the data, each of one kind and no
/// longer than the buffer `staged`.
template <class Convert>
void for_each_piece(const View& data, std::size_t count, const Datatype& type, Convert convert) {
  std::array<std::byte, 4096> buffer;
  std::size_t done = 0;
  type.for_each_value(count, [&](Element element, std::size_t values) {
    const Conversion how = conversion_of(element);
    const std::size_t end = done + values * how.numbers * how.native_size;
    while (done != end) {
      const std::size_t bytes = std::min(buffer.size(), end - done);
      convert(how, View::of(buffer.data(), bytes), data.part(done, bytes));
      done += bytes;
    }
  });
}

}  // namespace

Bytes external32_size(const Datatype& type, std::size_t count) {
  // No value grows, so this cannot overflow if the native size does not.
  if (type.view(nullptr, count).size == 0) return Bytes{0};
  std::size_t item = 0;
  type.for_each_value(1, [&](Element element, std::size_t values) {
    const Conversion how = conversion_of(element);
    item += values * how.numbers * how.external_size;
  });
  return Bytes{count * item};
}

void pack_external32(std::byte* external, const View& data, std::size_t count,
                     const Datatype& type) {
  for_each_piece(data, count, type, [&](const Conversion& how, View staged, View piece) {
    if (!piece.is_contiguous()) copy(staged, piece);
    const std::size_t numbers = piece.size / how.native_size;
    how.encode(external, piece.is_contiguous() ? piece.base : staged.base, numbers);
    external += numbers * how.external_size;
  });
}

void unpack_external32(const std::byte* external, const View& data, std::size_t count,
                       const Datatype& type) {
  for_each_piece(data, count, type, [&](const Conversion& how, View staged, View piece) {
    const std::size_t numbers = piece.size / how.native_size;
    how.decode(external, piece.is_contiguous() ? piece.base : staged.base, numbers);
    external += numbers * how.external_size;
    if (!piece.is_contiguous()) copy(piece, staged);
  });
}

}  // namespace weft::impl

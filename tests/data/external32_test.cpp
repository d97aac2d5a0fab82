#include "data/external32.hpp"

#include <gmock/gmock.h>

#include <complex>

#include "data/property.hpp"

namespace weft::impl::test {
namespace {

using testing::ElementsAre;

template <class T>
std::vector<int> encoded(Element element, T value) {
  const Datatype& type = predefined(element);
  std::vector<std::byte> external(external32_size(type, 1));
  pack_external32(external.data(), type.view(&value, 1), 1, type);
  T decoded{};
  unpack_external32(external.data(), type.view(&decoded, 1), 1, type);
  EXPECT_TRUE(decoded == value) << name(element);
  std::vector<int> digits;
  digits.reserve(external.size());
  for (const std::byte digit : external) digits.push_back(static_cast<int>(digit));
  return digits;
}

TEST(External32, HasTheStandardsSizesAndByteOrder) {
  EXPECT_THAT(encoded(Element::int32, 0x01020304), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(encoded(Element::signed_long, -2L), ElementsAre(255, 255, 255, 254));
  EXPECT_THAT(encoded(Element::unsigned_long, 0x8000'0001UL), ElementsAre(128, 0, 0, 1));
  EXPECT_THAT(encoded(Element::wide_character, L'\x20ac'), ElementsAre(0x20, 0xac));
  EXPECT_THAT(encoded(Element::complex_float32, std::complex{1.0F, -2.0F}),
              ElementsAre(0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0));
  EXPECT_THAT(encoded(Element::long_double, 1.5L),
              ElementsAre(0x3f, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(encoded(Element::short_int, std::pair<short, int>{1, 2}),
              ElementsAre(0, 1, 0, 0, 0, 2));
}

TEST(External32, RoundTripsAnyLayout) {
  for_random_cases(2, [](Random& random) {
    const Typemap map = random.typemap(2);
    Array from{map, 3, random};
    Array to{map, 3, random};
    if (to.overlaps_itself()) return;
    Array expected = to;
    expected.unpack(from.packed());
    std::vector<std::byte> external(external32_size(*map.type, 3));
    pack_external32(external.data(), map.type->view(from.base(), 3), 3, *map.type);
    unpack_external32(external.data(), map.type->view(to.base(), 3), 3, *map.type);
    CHECK_TYPE(map, to.memory() == expected.memory());
  });
}

}  // namespace
}  // namespace weft::impl::test

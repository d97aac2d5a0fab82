#include <gtest/gtest.h>

#include <weft/float16.hpp>

#include <cmath>
#include <limits>

namespace weft {
namespace {

static_assert(float16{1.0}.bits() == 0x3c00 && float16{-2.0}.bits() == 0xc000);
static_assert(float16::from_bits(0x7bff) == 65504 && float16::from_bits(1) == 0x1p-24F);
static_assert(float16::from_bits(0x400) == 0x1p-14F && float16::from_bits(0x3555) == 0x1.554p-2F);
static_assert(bfloat16{1.0}.bits() == 0x3f80 && bfloat16::from_bits(1) == 0x1p-133F);

template <class T>
class ShortFloats : public testing::Test {};
using Formats = testing::Types<float16, bfloat16>;
TYPED_TEST_SUITE(ShortFloats, Formats, );

TYPED_TEST(ShortFloats, RoundToTheNearestAndTiesToEven) {
  const auto value = [](int bits) -> double { return TypeParam::from_bits(std::uint16_t(bits)); };
  for (int bits = 0; std::isfinite(value(bits)); ++bits) {
    // Past the greatest value, rounding goes as if the steps went on.
    const double step =
        std::isinf(value(bits + 1)) ? value(bits) - value(bits - 1) : value(bits + 1) - value(bits);
    const double tie = value(bits) + step / 2;
    ASSERT_EQ(TypeParam{value(bits)}.bits(), bits);
    ASSERT_EQ(TypeParam{-value(bits)}.bits(), bits | 0x8000);
    ASSERT_EQ(TypeParam{std::nextafter(tie, 0)}.bits(), bits);
    ASSERT_EQ(TypeParam{tie}.bits(), bits + bits % 2);
    ASSERT_EQ(TypeParam{std::nextafter(tie, 2 * tie)}.bits(), bits + 1);
  }
}

TYPED_TEST(ShortFloats, KeepSpecialValues) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ(float{TypeParam{-infinity}}, -infinity);
  EXPECT_EQ(float{TypeParam{1e300}}, infinity);
  EXPECT_EQ(TypeParam{1e-310}.bits(), 0);
  EXPECT_TRUE(std::isnan(float{TypeParam{std::nan("")}}));
}

}  // namespace
}  // namespace weft

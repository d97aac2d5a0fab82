#include "data/reduction.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <type_traits>

#include "data/property.hpp"

namespace weft::impl::test {
namespace {

using Memory = std::vector<std::byte>;

static_assert(std::is_trivially_copyable_v<Reduction>);

/// An operand in its layout, or packed and perhaps misaligned.
class Operand {
 public:
  Operand(const Typemap& map, std::size_t count, Random& random)
      : array_{map, count, random},
        is_packed_{random.below(2) == 0},
        shift_{random.below(2)},
        packed_{random.bytes(shift_ + array_.view().size)} {}

  View view() {
    return is_packed_ ? View::of(packed_.data() + shift_, packed_.size() - shift_) : array_.view();
  }
  [[nodiscard]] Memory values() const {
    return is_packed_ ? Memory{packed_.begin() + std::ptrdiff_t(shift_), packed_.end()}
                      : array_.packed();
  }
  void assign(const Memory& values) {
    if (is_packed_) std::copy(values.begin(), values.end(), packed_.data() + shift_);
    if (!is_packed_) array_.unpack(values);
  }
  bool operator==(const Operand& other) const {
    return packed_ == other.packed_ && array_.memory() == other.array_.memory();
  }

 private:
  Array array_;
  bool is_packed_;
  std::size_t shift_;
  Memory packed_;
};

/// Applies `op` in two parts, with any aliasing and form of operands, against `on_bytes`.
void check(const Operator& op, const Typemap& map, Random& random,
           std::byte (*on_bytes)(std::byte, std::byte)) {
  if (map.entries.empty()) return;
  const bool is_long = random.below(5) == 0 && std::abs(map.extent()) < 400;
  const std::size_t count = 1 + random.below(is_long ? 10'000 / map.type->size() + 1 : 3);
  if (Array{map, count, random}.overlaps_itself()) return;
  std::vector<Operand> operands;
  operands.reserve(3);
  for (int i = 0; i < 3; ++i) operands.emplace_back(map, count, random);
  const std::size_t target = random.below(3);

  std::vector<Operand> expected = operands;
  Memory values = operands[0].values();
  const Memory b = operands[1].values();
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = on_bytes(values[at], b[at]);
  expected[target].assign(values);

  const Reduction reduction{op, *map.type, 42};
  const std::size_t unit = reduction.element_size();
  const std::size_t cut = random.below(values.size() / unit + 1) * unit;
  for (const auto& [at, bytes] : {std::pair{cut, values.size() - cut}, {0, cut}}) {
    reduction.apply(operands[target].view().part(at, bytes), operands[0].view().part(at, bytes),
                    operands[1].view().part(at, bytes));
  }
  CHECK_TYPE(map, operands == expected);
}

TEST(Reduction, PredefinedOperatorsTakeDerivedTypesOfOneKind) {
  for_random_cases(3, [](Random& random) {
    check(predefined(OperatorKind::bit_xor), random.typemap(2, Element::int32), random,
          [](std::byte a, std::byte b) { return a ^ b; });
  });
}

TEST(Reduction, ReplaceAndNoOpTakeAnyType) {
  for_random_cases(1, [](Random& random) {
    check(predefined(OperatorKind::replace), random.typemap(2), random,
          [](std::byte a, std::byte) { return a; });
    check(predefined(OperatorKind::no_op), random.typemap(2), random,
          [](std::byte, std::byte b) { return b; });
  });
}

std::byte in_order(std::byte a, std::byte b) { return std::byte(3 * int(a) + int(b)); }

TEST(Reduction, UserFunctionsSeeOrderedOperandsInTheirNaturalLayout) {
  for_random_cases(5, [](Random& random) {
    const Typemap map = random.typemap(static_cast<int>(random.below(3)));
    const auto function = [&](const void* in, void* inout, std::size_t count,
                              std::intptr_t cookie) {
      RC_ASSERT(cookie == 42);
      const auto a = reinterpret_cast<std::uintptr_t>(in);
      const auto b = reinterpret_cast<std::uintptr_t>(inout);
      const bool aligned_array = map.extent() % std::ptrdiff_t(map.type->alignment()) == 0;
      CHECK_TYPE(map, !aligned_array || (a | b) % map.type->alignment() == 0);
      for (const std::ptrdiff_t at : map.bytes(count)) {
        std::byte& result = *reinterpret_cast<std::byte*>(b + at);
        result = in_order(*reinterpret_cast<const std::byte*>(a + at), result);
      }
    };
    check(*make_ref<Operator>(function, false), map, random, in_order);
  });
}

TEST(Reduction, PairsWithGapsAreCutBetweenElements) {
  struct Pair {
    double value;
    int index;
  };
  std::vector<Pair> a(1000);
  std::vector<Pair> b(1000);
  for (int i = 0; i < 1000; ++i) {
    a[i] = {double(i), 1};
    b[i] = {double(999 - i), 2};
  }
  const Datatype& type = predefined(Element::double_int);
  const View inout = type.view(b.data(), b.size());
  Reduction{predefined(OperatorKind::maxloc), type}.apply(inout, type.view(a.data(), 1000), inout);
  for (int i = 0; i < 1000; ++i) {
    ASSERT_EQ(b[i].value, std::max(i, 999 - i));
    ASSERT_EQ(b[i].index, i < 500 ? 2 : 1);
  }
}

TEST(Reduction, NamesOperatorAndTypeWhenTheyDoNotGoTogether) {
  using testing::HasSubstr;
  EXPECT_THAT([] { Reduction(predefined(OperatorKind::bit_and), predefined(Element::float64)); },
              testing::ThrowsMessage<Error>(AllOf(HasSubstr("bit_and"), HasSubstr("double"))));
  const std::array<Field, 2> fields{
      {{0, 1, &predefined(Element::int32)}, {4, 1, &predefined(Element::float32)}}};
  EXPECT_THAT([&] { Reduction(predefined(OperatorKind::sum), *structure(fields)); },
              testing::ThrowsMessage<Error>(HasSubstr("several kinds")));
}

}  // namespace
}  // namespace weft::impl::test

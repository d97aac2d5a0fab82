// The scalar kernels against plain arithmetic, and every other instruction set against them.
#include "data/kernels.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstring>

#include "data/typemap.hpp"
#include "data/values.hpp"

namespace weft::impl::test {
namespace {

using enum OperatorKind;
using Memory = std::vector<std::byte>;

KernelTable& scalar() {
  static KernelTable table = scalar_kernels();
  return table;
}

template <class T>
T apply(OperatorKind op, Element element, const T& a, const T& b) {
  T result{};
  scalar().at(op, element)(reinterpret_cast<std::byte*>(&result),
                           reinterpret_cast<const std::byte*>(&a),
                           reinterpret_cast<const std::byte*>(&b), predefined(element).size());
  return result;
}

template <class T>
T from(double value) {
  return T(static_cast<float>(value));
}
template <class T>
double to_double(T value) {
  return static_cast<float>(value);
}

template <class T>
void check_integers(Element element, Family family) {
  Random random{1};
  for (int round = 0; round < 200; ++round) {
    T a{};
    T b{};
    if (round % 3 != 0) std::memcpy(&a, random.bytes(sizeof a).data(), sizeof a);
    if (round % 5 != 0) std::memcpy(&b, random.bytes(sizeof b).data(), sizeof b);
    const auto expect = [&](OperatorKind op, bool defined, auto result) {
      ASSERT_EQ(scalar().at(op, element) != nullptr, defined) << name(op);
      EXPECT_TRUE(!defined || apply(op, element, a, b) == static_cast<T>(result)) << name(op);
    };
    const bool number = family == Family::integer;
    expect(sum, number, Uint128(a) + Uint128(b));
    expect(prod, number, Uint128(a) * Uint128(b));
    expect(min, number, std::min(a, b));
    expect(max, number, std::max(a, b));
    expect(logical_and, number || family == Family::logical, a && b);
    expect(logical_or, number || family == Family::logical, a || b);
    expect(logical_xor, number || family == Family::logical, !a != !b);
    expect(bit_and, number || family == Family::byte, a & b);
    expect(bit_or, number || family == Family::byte, a | b);
    expect(bit_xor, number || family == Family::byte, a ^ b);
    expect(minloc, false, 0);
  }
}

template <class T>
void check_reals(Element element) {
  const auto result = [&](OperatorKind op, double a, double b) {
    return to_double(apply(op, element, from<T>(a), from<T>(b)));
  };
  EXPECT_EQ(result(sum, 1.5, -4), -2.5);
  EXPECT_EQ(result(prod, 1.5, -4), -6);
  for (const auto& [low, high] : {std::pair{-4.0, 1.5}, {-0.0, 0.0}}) {
    for (const auto& [a, b] : {std::pair{low, high}, {high, low}}) {
      EXPECT_TRUE(result(min, a, b) == low && std::signbit(result(min, a, b)));
      EXPECT_TRUE(result(max, a, b) == high && !std::signbit(result(max, a, b)));
    }
  }
  for (const OperatorKind op : {sum, prod, min, max}) {
    EXPECT_TRUE(std::isnan(result(op, NAN, 1)) && std::isnan(result(op, 1, NAN)));
  }
  EXPECT_EQ(scalar().at(bit_or, element), nullptr);
}

template <class Real>
void check_complex(Element element) {
  const auto result = [&](OperatorKind op) {
    const auto z = apply(op, element, Complex<Real>{from<Real>(1), from<Real>(2)},
                         Complex<Real>{from<Real>(3), from<Real>(-5)});
    return std::complex{to_double(z.real), to_double(z.imaginary)};
  };
  EXPECT_EQ(result(sum), std::complex(4.0, -3.0));
  EXPECT_EQ(result(prod), std::complex(13.0, 1.0));
  EXPECT_EQ(scalar().at(max, element), nullptr);
}

template <class T>
void check_pairs(Element element) {
  const auto index_of = [&](OperatorKind op, T a, T b) {
    T result{};
    const Datatype& type = predefined(element);
    Reduction{predefined(op), type}.apply(type.view(&result, 1), type.view(&a, 1),
                                          type.view(&b, 1));
    EXPECT_EQ(result.value, result.index == a.index ? a.value : b.value);
    return static_cast<int>(result.index);
  };
  EXPECT_EQ(index_of(minloc, {-1, 7}, {2, 3}), 7);
  EXPECT_EQ(index_of(minloc, {2, 3}, {-1, 7}), 7);
  EXPECT_EQ(index_of(maxloc, {-1, 3}, {2, 7}), 7);
  EXPECT_EQ(index_of(maxloc, {2, 7}, {-1, 3}), 7);
  for (const OperatorKind op : {minloc, maxloc}) {
    EXPECT_EQ(index_of(op, {2, 7}, {2, 3}), 3);
    EXPECT_EQ(index_of(op, {2, 3}, {2, 7}), 3);
  }
  EXPECT_EQ(scalar().at(sum, element), nullptr);
}

TEST(Kernels, EveryOperatorOnEveryKind) {
  std::size_t kinds = 0;
  for_each_kind([&]<class T, Family F>(Kind<T, F> kind) {
    SCOPED_TRACE(kind.name);
    ++kinds;
    if constexpr (F == Family::real) {
      check_reals<T>(kind.element);
    } else if constexpr (F == Family::complex) {
      check_complex<decltype(T::real)>(kind.element);
    } else if constexpr (F == Family::pair) {
      check_pairs<T>(kind.element);
    } else {
      check_integers<T>(kind.element, F);
    }
  });
  EXPECT_EQ(kinds, element_kinds);
}

TEST(Kernels, HalvesRoundToNearestEven) {
  const auto add = [](Element element, std::uint16_t a, std::uint16_t b) {
    return apply(sum, element, a, b);
  };
  // Half a unit in the last place, added to 1, to its odd successor and to the largest number.
  EXPECT_EQ(add(Element::float16, 0x3c00, 0x1000), 0x3c00);
  EXPECT_EQ(add(Element::float16, 0x3c01, 0x1000), 0x3c02);
  EXPECT_EQ(add(Element::float16, 0x3c00, 0x1001), 0x3c01);
  EXPECT_EQ(add(Element::float16, 0x7bff, 0x4c00), 0x7c00);
  EXPECT_EQ(add(Element::bfloat16, 0x3f80, 0x3b80), 0x3f80);
  EXPECT_EQ(add(Element::bfloat16, 0x3f81, 0x3b80), 0x3f82);
  EXPECT_EQ(add(Element::bfloat16, 0x3f80, 0x3b81), 0x3f81);
  EXPECT_EQ(add(Element::bfloat16, 0x7f7f, 0x7b00), 0x7f80);
}

/// Random bits, rich in zeros of both signs, NaNs and numbers of like magnitude.
Memory operand(Random& random, std::size_t bytes) {
  Memory memory = random.bytes(bytes);
  for (std::size_t at = 0; at < bytes;) {
    const std::size_t width = 2 << random.below(3);
    const std::size_t end = std::min(bytes, (at / width + 1) * width);
    const std::size_t choice = random.below(6);
    if (choice < 2) std::fill(&memory[at], &memory[end - 1] + 1, std::byte{});
    if (choice == 1) memory[end - 1] = std::byte{0x80};
    if (choice == 2) memory[end - 1] = std::byte{0x3f};
    if (choice == 3 && end >= 2) memory[end - 1] = memory[end - 2] = std::byte{0xff};
    at = end;
  }
  return memory;
}

void expect_same_bits(Kernel kernel, Kernel reference, std::size_t bytes, Random& random) {
  const Memory a = operand(random, bytes);
  const Memory b = operand(random, bytes);
  const std::size_t shift = random.below(64);
  const Memory background = random.bytes(shift + bytes + 64);
  Memory expected = background;
  reference(&expected[shift], a.data(), b.data(), bytes);
  for (const Memory* alias : {&a, &b, &background}) {
    Memory result = background;
    std::byte* const target = &result[shift];
    std::copy_n(alias->begin(), bytes, target);
    kernel(target, alias == &a ? target : a.data(), alias == &b ? target : b.data(), bytes);
    ASSERT_TRUE(result == expected) << bytes << " bytes";
  }
}

TEST(Kernels, EveryInstructionSetGivesTheSameBits) {
  Random random{1};
  for (const VectorTarget& target : vector_targets()) {
    KernelTable table;
    target.install(table);
    EXPECT_NE(table.at(sum, Element::float64), nullptr);
    for (std::size_t pair = 0; pair < predefined_operators * element_kinds; ++pair) {
      const auto op = static_cast<OperatorKind>(pair / element_kinds);
      const auto element = static_cast<Element>(pair % element_kinds);
      if (table.at(op, element) == nullptr) continue;
      SCOPED_TRACE(testing::Message{} << target.name << ' ' << name(op) << ' ' << name(element));
      for (const std::size_t count : {0, 1, 2, 3, 7, 16, 31, 64, 127, 1000}) {
        expect_same_bits(table.at(op, element), scalar().at(op, element),
                         count * predefined(element).size(), random);
      }
    }
  }
}

/// All bits set is a quiet NaN in every floating-point format.
void expect_no_exception(KernelTable& table, std::string_view instructions) {
  constexpr std::size_t count = 37;  // wide vectors, a narrow one and a scalar rest
  for (std::size_t pair = 0; pair < predefined_operators * element_kinds; ++pair) {
    const auto op = static_cast<OperatorKind>(pair / element_kinds);
    const auto element = static_cast<Element>(pair % element_kinds);
    if (table.at(op, element) == nullptr || element == Element::none) continue;
    const std::size_t bytes = count * predefined(element).size();
    const Memory nans(bytes, std::byte{0xff});
    const Memory zeros(bytes);
    Memory result(bytes);
    std::feclearexcept(FE_ALL_EXCEPT);
    for (const Memory* a : {&nans, &zeros}) {
      for (const Memory* b : {&nans, &zeros}) {
        table.at(op, element)(result.data(), a->data(), b->data(), bytes);
      }
    }
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0)
        << instructions << ' ' << name(op) << ' ' << name(element);
  }
}

TEST(Kernels, RaiseNoExceptionOfTheirOwn) {
  expect_no_exception(scalar(), "scalar");
  for (const VectorTarget& target : vector_targets()) {
    KernelTable table;
    target.install(table);
    expect_no_exception(table, target.name);
  }
}

}  // namespace
}  // namespace weft::impl::test

// The vector forms of the scalar kernels. Highway compiles this file once for each instruction set.
// Only its headers are used: loading libhwy 1.0.3 spends milliseconds on calibrating a timer.
#include "data/kernels.hpp"

// Older sets have no float16 conversion that rounds; the vectors of the others have no fixed size.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_DISABLE_PCLMUL_AES
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace weft::impl::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using enum OperatorKind;

// Through bytes, because the data has any alignment.
template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
  const hn::Repartition<std::uint8_t, D> bytes;
  auto value = BitCast(d, LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
  asm("" : "+v"(value.raw));  // or g++ loads it again for each use
  return value;
}

template <class V>
HWY_INLINE void store(V value, std::byte* to) {
  const hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
  StoreU(BitCast(bytes, value), bytes, reinterpret_cast<std::uint8_t*>(to));
}

template <class D, class V>
HWY_INLINE V wrapping_product(D d, V a, V b) {
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    // There is no 8-bit multiplication: take the even and the odd lanes as 16-bit ones.
    const hn::Repartition<std::uint16_t, D> wide;
    const auto low = Set(wide, 0x00ff);
    const auto even = And(low, Mul(BitCast(wide, a), BitCast(wide, b)));
    const auto odd = Mul(hn::ShiftRight<8>(BitCast(wide, a)), AndNot(low, BitCast(wide, b)));
    return BitCast(d, Or(even, odd));
  } else {
    return Mul(a, b);
  }
}

template <OperatorKind Op, class D, class V>
HWY_INLINE V on_integers(D d, V a, V b) {
  if constexpr (scalar::is_logical(Op)) {
    const V x = IfThenZeroElse(Eq(a, Zero(d)), Set(d, 1));
    const V y = IfThenZeroElse(Eq(b, Zero(d)), Set(d, 1));
    return Op == logical_and ? And(x, y) : Op == logical_or ? Or(x, y) : Xor(x, y);
  }
  if constexpr (Op == sum) return Add(a, b);
  if constexpr (Op == prod) return wrapping_product(d, a, b);
  if constexpr (Op == min) return Min(a, b);
  if constexpr (Op == max) return Max(a, b);
  if constexpr (Op == bit_and) return And(a, b);
  if constexpr (Op == bit_or) return Or(a, b);
  if constexpr (Op == bit_xor) return Xor(a, b);
}

/// `a < b`, or false where they are unordered. Highway's narrow `Lt` signals on a quiet NaN.
template <class V, class Mask>
HWY_INLINE Mask quietly_less(V a, V b, Mask unordered) {
  return Lt(IfThenZeroElse(unordered, a), IfThenZeroElse(unordered, b));
}

template <OperatorKind Op, class V>
HWY_INLINE V on_reals(V a, V b) {
  b = IfThenElse(IsNaN(a), a, b);
  if constexpr (Op == sum) return Add(a, b);
  if constexpr (Op == prod) return Mul(a, b);
  // Equal operands differ at most in the sign of zero.
  if constexpr (Op == min) {
    return IfThenElse(Eq(a, b), Or(a, b), IfThenElse(quietly_less(a, b, IsNaN(b)), a, b));
  }
  if constexpr (Op == max) {
    return IfThenElse(Eq(a, b), And(a, b), IfThenElse(quietly_less(b, a, IsNaN(b)), a, b));
  }
}

/// Even lanes are real parts and odd ones imaginary.
template <class D, class V>
HWY_INLINE V complex_product(D d, V a, V b) {
  const V straight = Mul(DupEven(a), b);
  const V crossed = Mul(DupOdd(a), Reverse2(d, b));
  const V product = Add(straight, OddEven(crossed, Neg(crossed)));
  return IfThenElse(IsNaN(product), Set(d, __builtin_nanf("")), product);
}

template <class T>
constexpr bool is_half = std::is_same_v<T, Float16> || std::is_same_v<T, Bfloat16>;

/// Highway's lanes of a 16-bit real `T`, as many as `D` has.
template <class T, class D>
using Halves =
    hn::Rebind<std::conditional_t<std::is_same_v<T, Float16>, hwy::float16_t, hwy::bfloat16_t>, D>;

/// Highway's conversion to bfloat16 truncates, so this rounding comes before it.
template <class D, class V>
HWY_INLINE V rounded_for_bfloat16(D d, V value) {
  const hn::RebindToUnsigned<D> u;
  const auto bits = BitCast(u, value);
  const auto odd = And(hn::ShiftRight<16>(bits), Set(u, 1));
  const auto rounded = BitCast(d, Add(bits, Add(odd, Set(u, 0x7fff))));
  const auto quiet_nan = BitCast(d, Or(bits, Set(u, 0x0040'0000)));
  return IfThenElse(IsNaN(value), quiet_nan, rounded);
}

/// Turns values in memory into lanes to compute on, which are floats for a 16-bit real.
template <class T, class D>
HWY_INLINE hn::Vec<D> read_lanes(D d, const std::byte* from) {
  if constexpr (is_half<T>) return PromoteTo(d, load(Halves<T, D>{}, from));
  if constexpr (!is_half<T>) return load(d, from);
}

template <class T, class D>
HWY_INLINE void write_lanes([[maybe_unused]] D d, hn::Vec<D> value, std::byte* to) {
  if constexpr (std::is_same_v<T, Bfloat16>) value = rounded_for_bfloat16(d, value);
  if constexpr (is_half<T>) store(DemoteTo(Halves<T, D>{}, value), to);
  if constexpr (!is_half<T>) store(value, to);
}

template <class T>
struct PartOf {
  using Type = T;
};
template <class Real>
struct PartOf<Complex<Real>> {
  using Type = Real;
};

/// Does as many whole vectors as there are from `at`, and returns where they end.
template <OperatorKind Op, class Part, Family F, class D>
HWY_INLINE std::size_t whole_vectors(D d, std::byte* target, const std::byte* a, const std::byte* b,
                                     std::size_t at, std::size_t bytes) {
  constexpr std::size_t step = MaxLanes(D{}) * sizeof(Part);
  for (const std::size_t end = bytes - bytes % step; at != end; at += step) {
    const auto x = read_lanes<Part>(d, a + at);
    const auto y = read_lanes<Part>(d, b + at);
    if constexpr (F == Family::complex && Op == prod) {
      write_lanes<Part>(d, complex_product(d, x, y), target + at);
    } else if constexpr (F == Family::complex || F == Family::real) {
      write_lanes<Part>(d, on_reals<Op>(x, y), target + at);
    } else {
      write_lanes<Part>(d, on_integers<Op>(d, x, y), target + at);
    }
  }
  return at;
}

template <OperatorKind Op, class T, Family F>
void kernel(std::byte* target, const std::byte* a, const std::byte* b, std::size_t bytes) {
  using Part = typename PartOf<T>::Type;
  using Lane = std::conditional_t<is_half<Part>, float, Part>;
  std::size_t at = 0;
  if (bytes >= 16) {
    at = whole_vectors<Op, Part, F>(hn::ScalableTag<Lane>{}, target, a, b, at, bytes);
    at = whole_vectors<Op, Part, F>(hn::Full128<Lane>{}, target, a, b, at, bytes);
  }
  scalar::kernel<Op, T, F>(target + at, a + at, b + at, bytes - at);
}

void install(KernelTable& table) {
  scalar::for_each_kernel([&]<OperatorKind Op, class T, Family F>(Element element) {
    if constexpr (F != Family::pair && sizeof(typename PartOf<T>::Type) <= 8) {
      table.at(Op, element) = kernel<Op, T, F>;
    }
  });
}

}  // namespace
}  // namespace weft::impl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace weft::impl {

std::vector<VectorTarget> vector_targets() {
  std::vector<VectorTarget> targets;
#if HWY_ARCH_X86
  __builtin_cpu_init();
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("fma")) {
    targets.push_back({"AVX2", N_AVX2::install});
  }
#endif
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    targets.push_back({"AVX-512", N_AVX3::install});
  }
#endif
  return targets;
}

}  // namespace weft::impl
#endif

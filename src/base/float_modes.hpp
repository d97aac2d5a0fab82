// A thread's floating-point modes: its rounding, and whether it flushes subnormal numbers to zero.
// A reduction takes its caller's along, so that its bits do not depend on the thread that runs it.
#pragma once

#include <cstdint>

namespace weft::impl {

/// Opaque, apart from the modes that a program starts with.
enum class FloatModes : std::uint8_t { standard };

#if defined(__x86_64__)

/// The control registers: SSE's, and the x87's for `long double`.
struct FloatControl {
  static FloatControl read() {
    FloatControl control;
    asm volatile("stmxcsr %0; fnstcw %1" : "=m"(control.sse), "=m"(control.x87));
    return control;
  }
  /// With all traps masked.
  static FloatControl of(FloatModes modes) {
    const auto bits = static_cast<unsigned>(modes);
    return {.sse = 0x1f80 | (bits & 7) << 13 | (bits & 8) << 3,
            .x87 = static_cast<std::uint16_t>(0x37f ^ (bits & 0xf0) << 4)};
  }

  [[nodiscard]] FloatModes modes() const {
    return static_cast<FloatModes>((sse >> 13 & 7) | (sse >> 3 & 8) | ((x87 ^ 0x37fU) >> 4 & 0xf0));
  }
  /// The low bits of SSE's register only record exceptions.
  [[nodiscard]] bool acts_as(const FloatControl& other) const {
    return sse >> 6 == other.sse >> 6 && x87 == other.x87;
  }
  void write() const {
    // The x87 would trap for an earlier exception as soon as that is unmasked.
    if ((x87 & 0x3f) != 0x3f) asm volatile("fnclex");
    asm volatile("ldmxcsr %0; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
  }

  std::uint32_t sse = 0;
  std::uint16_t x87 = 0;
};

#elif defined(__aarch64__)

/// The control register, FPCR.
struct FloatControl {
  static FloatControl read() {
    FloatControl control;
    asm volatile("mrs %0, fpcr" : "=r"(control.fpcr));
    return control;
  }
  /// With all traps masked.
  static FloatControl of(FloatModes modes) { return {static_cast<std::uint64_t>(modes) << 19}; }

  /// From FZ16 at bit 19, over RMode and FZ, to AHP at bit 26.
  [[nodiscard]] FloatModes modes() const { return static_cast<FloatModes>(fpcr >> 19 & 0xff); }
  [[nodiscard]] bool acts_as(const FloatControl& other) const { return fpcr == other.fpcr; }
  void write() const { asm volatile("msr fpcr, %0" : : "r"(fpcr) : "memory"); }

  std::uint64_t fpcr = 0;
};

#else
#error "Weft runs on x86-64 and aarch64"
#endif

inline FloatModes own_float_modes() { return FloatControl::read().modes(); }

/// Gives this thread these modes for a scope, and masks its traps. Where it has both already, that
/// costs only a read. A thread that is started in the scope inherits them.
class FloatModesScope {
 public:
  explicit FloatModesScope(FloatModes modes)
      : before_{FloatControl::read()}, has_changed_{!before_.acts_as(FloatControl::of(modes))} {
    if (has_changed_) [[unlikely]] {
      FloatControl::of(modes).write();
    }
  }
  ~FloatModesScope() {
    if (has_changed_) [[unlikely]] {
      before_.write();
    }
  }
  FloatModesScope(const FloatModesScope&) = delete;
  FloatModesScope& operator=(const FloatModesScope&) = delete;

 private:
  FloatControl before_;
  bool has_changed_;
};

}  // namespace weft::impl

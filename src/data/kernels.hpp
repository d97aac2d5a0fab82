// The kernels of the predefined operators. Every instruction set gives the same bits.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "data/reduction.hpp"

namespace weft::impl {

inline constexpr auto predefined_operators = static_cast<std::size_t>(OperatorKind::user);

class KernelTable {
 public:
  [[nodiscard]] Kernels& operator[](OperatorKind op) {
    return kernels_[static_cast<std::size_t>(op)];
  }
  [[nodiscard]] Kernel& at(OperatorKind op, Element element) {
    return (*this)[op][static_cast<std::size_t>(element)];
  }

 private:
  std::array<Kernels, predefined_operators> kernels_{};
};

/// A kernel for every operator on every kind that it is defined for.
[[nodiscard]] KernelTable scalar_kernels();

struct VectorTarget {
  const char* name;
  /// Replaces those kernels that this instruction set has a vector form of.
  void (*install)(KernelTable& table);
};

/// The instruction sets that this processor has kernels for, the best last.
[[nodiscard]] std::vector<VectorTarget> vector_targets();

}  // namespace weft::impl

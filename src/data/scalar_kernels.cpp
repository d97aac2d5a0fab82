#include "data/scalar_kernels.hpp"

#include "data/kernels.hpp"

namespace weft::impl {
namespace {

void take_a(std::byte* target, const std::byte* a, const std::byte* /*b*/, std::size_t bytes) {
  if (target != a && bytes != 0) std::memcpy(target, a, bytes);
}

void take_b(std::byte* target, const std::byte* a, const std::byte* b, std::size_t bytes) {
  take_a(target, b, a, bytes);
}

}  // namespace

KernelTable scalar_kernels() {
  KernelTable table;
  scalar::for_each_kernel([&]<OperatorKind Op, class T, Family F>(Element element) {
    table.at(Op, element) = scalar::kernel<Op, T, F>;
  });
  // A type without values takes any operator: there is nothing to do.
  for (std::size_t op = 0; op < predefined_operators; ++op) {
    table.at(static_cast<OperatorKind>(op), Element::none) = take_a;
  }
  table[OperatorKind::replace].fill(take_a);
  table[OperatorKind::no_op].fill(take_b);
  return table;
}

}  // namespace weft::impl

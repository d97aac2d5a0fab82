#include <array>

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

std::string_view name(OperatorKind kind) {
  static constexpr std::array<std::string_view, predefined_operators + 1> names{
      "sum",        "prod",        "min",     "max",    "logical_and",
      "logical_or", "logical_xor", "bit_and", "bit_or", "bit_xor",
      "minloc",     "maxloc",      "replace", "no_op",  "user-defined"};
  return names[static_cast<std::size_t>(kind)];
}

const Operator* const* make_predefined_operators() {
  static const auto operators = [] {
    KernelTable table = scalar_kernels();
    if (const auto targets = vector_targets(); !targets.empty()) targets.back().install(table);
    std::array<const Operator*, predefined_operators> all{};
    for (std::size_t index = 0; index < all.size(); ++index) {
      const auto kind = static_cast<OperatorKind>(index);
      all[index] = make_ref<Operator>(kind, table[kind]).detach();
    }
    return all;
  }();
  return operators.data();
}

}  // namespace weft::impl

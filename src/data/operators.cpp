// The predefined operators.
#include <array>

#include "data/kernels.hpp"
#include "data/reduction.hpp"

namespace weft::impl {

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

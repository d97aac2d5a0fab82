#include "api/combiner.hpp"

#include <bit>
#include <memory>

namespace weft::detail {
namespace {

using impl::Element;

static_assert(static_cast<int>(Builtin::bit_xor) == static_cast<int>(impl::OperatorKind::bit_xor),
              "the operators are in the same order");

/// The kind of this size, among those that follow `narrowest` with twice the size each.
Element widened(Element narrowest, std::size_t times) {
  return static_cast<Element>(static_cast<int>(narrowest) + std::countr_zero(times));
}

Element element_of(Category category, std::size_t size) {
  switch (category) {
    case Category::signed_integer:
      return widened(Element::int8, size);
    case Category::unsigned_integer:
      return widened(Element::uint8, size);
    case Category::real:
      return widened(Element::float32, size / sizeof(float));
    case Category::complex:
      return widened(Element::complex_float32, size / (2 * sizeof(float)));
    case Category::float16:
      return Element::float16;
    case Category::bfloat16:
      return Element::bfloat16;
    case Category::boolean:
      return Element::boolean;
    default:
      return Element::byte;
  }
}

/// `function` is a plain or a shared pointer to the user's.
template <class Pointer>
impl::Operator::Function core_function(Apply apply, const Pointer& function) {
  return [apply, function](const void* in, void* inout, std::size_t count, std::intptr_t) {
    apply(std::to_address(function), in, inout, count);
  };
}

}  // namespace

Combiner predefined_combiner(Builtin op, Category category, std::size_t size) {
  return {.type = &impl::predefined(element_of(category, size)),
          .op = &impl::predefined(static_cast<impl::OperatorKind>(op))};
}

const impl::Datatype& opaque_type(std::size_t size) {
  return *impl::contiguous(size, impl::predefined(Element::byte)).detach();
}

const impl::Operator& stateless_operator(Apply apply, bool commutative) {
  const void* const no_state = nullptr;
  return *impl::make_ref<impl::Operator>(core_function(apply, no_state), commutative).detach();
}

const impl::Operator& BoundOperator::make(const Combiner& combiner) {
  const auto& [apply, commutative, copy, destroy] = *combiner.function_type;
  if (copy == nullptr) {
    borrowing_.emplace(core_function(apply, combiner.function), commutative);
    intrusive_ptr_add_ref(&*borrowing_);  // so that no `Ref` in the core ever deletes it
    return *borrowing_;
  }
  const std::shared_ptr<const void> function{copy(combiner.function), destroy};
  owning_ = impl::make_ref<impl::Operator>(core_function(apply, function), commutative);
  return *owning_;
}

}  // namespace weft::detail

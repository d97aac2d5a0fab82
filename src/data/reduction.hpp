// Reduction operators, and applying one to buffers of a datatype.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include <weft/types.hpp>

#include "base/ref.hpp"
#include "data/datatype.hpp"
#include "data/element.hpp"
#include "data/view.hpp"

namespace weft::impl {

enum class OperatorKind : std::uint8_t {
  sum,
  prod,
  min,
  max,
  logical_and,
  logical_or,
  logical_xor,
  bit_and,
  bit_or,
  bit_xor,
  minloc,
  maxloc,
  replace,  ///< a op b is a, the incoming operand
  no_op,    ///< a op b is b
  user,
};

[[nodiscard]] std::string_view name(OperatorKind kind);

/// target = a op b over packed `bytes`, at any alignment. `target` is `a`, `b` or apart from both.
using Kernel = void (*)(std::byte* target, const std::byte* a, const std::byte* b,
                        std::size_t bytes);
/// An operator's kernel for each `Element`, `none` and `mixed` included; null where it has none.
using Kernels = std::array<Kernel, element_kinds + 2>;

/// Immutable, and held as `Ref<const Operator>`.
class Operator : public Counted<Operator> {
 public:
  /// inout = in op inout, on arrays of `count` items (at most INT_MAX) in their natural layout.
  using Function = std::function<void(const void* in, void* inout, std::size_t count,
                                      std::intptr_t type_cookie)>;

  Operator(Function function, bool commutative)
      : commutative_{commutative}, function_{std::move(function)} {}
  Operator(OperatorKind kind, const Kernels& kernels)
      : kind_{kind}, commutative_{kind < OperatorKind::replace}, kernels_{kernels} {}

  [[nodiscard]] OperatorKind kind() const { return kind_; }
  [[nodiscard]] bool is_commutative() const { return commutative_; }

 private:
  friend class Reduction;

  OperatorKind kind_ = OperatorKind::user;
  bool commutative_;
  Kernels kernels_{};
  Function function_;
};

/// One operator for each kind but `user`, in their order. Only for `predefined`.
[[nodiscard]] const Operator* const* make_predefined_operators();

/// It lives for ever.
[[nodiscard]] inline const Operator& predefined(OperatorKind kind) {
  static const Operator* const* const operators = make_predefined_operators();
  return *operators[static_cast<std::size_t>(kind)];
}

/// An operator bound to a datatype. It owns neither.
class Reduction {
 public:
  Reduction() = default;
  /// Throws if `op` is not defined for `type`. A user's function is handed `type_cookie`.
  Reduction(const Operator& op, const Datatype& type, std::intptr_t type_cookie = 0)
      : kernel_{op.kernels_[static_cast<std::size_t>(type.element())]},
        op_{&op},
        type_{&type},
        type_cookie_{type_cookie} {
    if (kernel_ == nullptr && op.kind() != OperatorKind::user) [[unlikely]] {
      refuse(op, type);
    }
  }

  /// Data may be cut at multiples of this packed size, which is never zero.
  [[nodiscard]] Bytes element_size() const {
    return runs_user_code() && type_->size() != 0 ? type_->size() : type_->element_size();
  }
  [[nodiscard]] bool is_commutative() const { return op_->is_commutative(); }
  [[nodiscard]] bool runs_user_code() const { return kernel_ == nullptr && op_ != nullptr; }
  /// Null in a default-constructed one.
  [[nodiscard]] const Operator* op() const { return op_; }
  [[nodiscard]] const Datatype* type() const { return type_; }

  /// target = a op b, over `target.size` packed bytes. `target` is exactly `a`, exactly `b`, or
  /// apart from both. Each view is in the type's layout, or is packed bytes at any alignment.
  [[gnu::always_inline]] void apply(const View& target, const View& a, const View& b) const {
    if (kernel_ != nullptr && target.is_contiguous() && a.is_contiguous() && b.is_contiguous())
        [[likely]] {
      kernel_(target.base, a.base, b.base, target.size);
    } else {
      apply_staged(View{target}, View{a}, View{b});
    }
  }

 private:
  [[noreturn, gnu::cold]] static void refuse(const Operator& op, const Datatype& type);
  void apply_staged(const View& target, const View& a, const View& b) const;

  Kernel kernel_ = nullptr;
  const Operator* op_ = nullptr;
  const Datatype* type_ = nullptr;
  std::intptr_t type_cookie_ = 0;
};

}  // namespace weft::impl

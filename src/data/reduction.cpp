// Reductions whose operands have to be staged.
#include "data/reduction.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

#include "base/context_lock.hpp"
#include "base/error.hpp"

namespace weft::impl {
namespace {

/// Two such pieces, and what they are copied from, stay in the first-level cache.
constexpr std::size_t piece_bytes = 4096;

View packed(const View& view, std::byte* buffer) {
  if (view.is_contiguous()) return view;
  const View staged = View::of(buffer, view.size);
  copy(staged, view);
  return staged;
}

void apply_kernel(Kernel kernel, std::size_t element_size, const View& target, const View& a,
                  const View& b) {
  alignas(64) std::array<std::byte, piece_bytes> first;
  alignas(64) std::array<std::byte, piece_bytes> second;
  const std::size_t step = piece_bytes - piece_bytes % element_size;
  for (std::size_t done = 0; done < target.size; done += step) {
    const std::size_t bytes = std::min(step, target.size - done);
    const View x = packed(a.part(done, bytes), first.data());
    const View y = packed(b.part(done, bytes), second.data());
    const View result = target.part(done, bytes);
    kernel(result.is_contiguous() ? result.base : first.data(), x.base, y.base, bytes);
    if (!result.is_contiguous()) copy(result, View::of(first.data(), bytes));
  }
}

/// Room for some items in their natural layout.
class ItemBuffer {
 public:
  ItemBuffer(const Datatype& type, std::size_t count) {
    const std::ptrdiff_t reach = type.offset_of(static_cast<std::ptrdiff_t>(count - 1));
    const std::size_t span = std::size_t(type.true_extent()) + std::abs(reach) + type.alignment();
    if (span > local_.size()) heap_ = std::make_unique_for_overwrite<std::byte[]>(span);
    std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(heap_ ? heap_.get() : local_.data()) -
                            type.true_lower_bound() - std::min<std::ptrdiff_t>(reach, 0);
    origin += -origin % type.alignment();
    view_ = type.view(reinterpret_cast<void*>(origin), count);
  }

  [[nodiscard]] View first(std::size_t bytes) const { return view_.part(0, bytes); }

 private:
  std::array<std::byte, 2 * piece_bytes> local_;
  std::unique_ptr<std::byte[]> heap_;
  View view_;
};

/// Calls a user's function, which takes two operands in their natural layout.
class UserCall {
 public:
  UserCall(const Operator::Function& function, const Datatype& type, std::intptr_t cookie)
      : function_{function}, type_{type}, cookie_{cookie} {}

  void apply(const View& target, const View& a, const View& b) const {
    if (is_same(target, a) || !is_natural(target) || !is_natural(a)) return staged(target, a, b);
    if (!is_same(target, b)) copy(target, b.part(0, target.size));
    call(a, target);
  }

 private:
  static bool is_same(const View& x, const View& y) {
    return x.base == y.base && x.layout == y.layout && x.skip == y.skip;
  }

  [[nodiscard]] std::uintptr_t origin(const View& view) const {
    const auto base = reinterpret_cast<std::uintptr_t>(view.base);
    if (view.is_contiguous()) return base - type_.true_lower_bound();
    return base + view.skip / type_.size() * type_.extent();
  }

  /// Packed bytes are natural only if the type is dense, and they are aligned for it.
  [[nodiscard]] bool is_natural(const View& view) const {
    if (!view.is_contiguous()) return view.layout == &type_;
    return type_.is_dense() && (origin(view) & (type_.alignment() - 1)) == 0;
  }

  void call(const View& in, const View& inout) const {
    const std::size_t count = inout.size / type_.size();
    for (std::size_t done = 0; done < count; done += INT_MAX) {
      const std::uintptr_t offset = done * type_.extent();
      function_(reinterpret_cast<const void*>(origin(in) + offset),
                reinterpret_cast<void*>(origin(inout) + offset),
                std::min<std::size_t>(INT_MAX, count - done), cookie_);
    }
  }

  void staged(const View& target, const View& a, const View& b) const {
    const std::size_t footprint = std::max<std::size_t>(std::abs(type_.extent()), type_.size());
    const std::size_t items =
        std::clamp<std::size_t>(piece_bytes / footprint, 1, target.size / type_.size());
    ItemBuffer in_buffer{type_, items};
    ItemBuffer inout_buffer{type_, items};
    const std::size_t step = items * type_.size();
    for (std::size_t done = 0; done < target.size; done += step) {
      const std::size_t bytes = std::min(step, target.size - done);
      View in = a.part(done, bytes);
      if (!is_natural(in)) {
        copy(in_buffer.first(bytes), in);
        in = in_buffer.first(bytes);
      }
      const View inout = inout_buffer.first(bytes);
      copy(inout, b.part(done, bytes));
      call(in, inout);
      copy(target.part(done, bytes), inout);
    }
  }

  const Operator::Function& function_;
  const Datatype& type_;
  std::intptr_t cookie_;
};

}  // namespace

void Reduction::refuse(const Operator& op, const Datatype& type) {
  fail(Errc::operation, "the operator {} is not defined for a datatype of {}", name(op.kind()),
       name(type.element()));
}

void Reduction::apply_staged(const View& target, const View& a, const View& b) const {
  if (target.size == 0) return;
  if (runs_user_code()) {
    WEFT_ASSERT(!ContextLock::is_any_held_here());
    UserCall{op_->function_, *type_, type_cookie_}.apply(target, a, b);
  } else {
    // Only `replace` and `no_op` take mixed types, and they may cut anywhere.
    const std::size_t cut = type_->element() == Element::mixed ? Bytes{1} : type_->element_size();
    apply_kernel(kernel_, cut, target, a, b);
  }
}

}  // namespace weft::impl

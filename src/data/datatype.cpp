// Counting and walking the values of a datatype, and the datatypes that exist from the start.
#include "data/datatype.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>

#include "data/datatype_builder.hpp"
#include "data/values.hpp"

namespace weft::impl {
namespace {

template <class T>
constexpr Element element_of = std::is_same_v<T, short>    ? Element::int16
                               : std::is_same_v<T, int>    ? Element::int32
                               : std::is_same_v<T, long>   ? Element::signed_long
                               : std::is_same_v<T, float>  ? Element::float32
                               : std::is_same_v<T, double> ? Element::float64
                                                           : Element::long_double;

/// Keeps the reference, so that the type outlives every static destructor.
const Datatype* for_ever(DatatypeBuilder& builder) { return builder.finish().detach(); }

}  // namespace

std::ptrdiff_t Datatype::offset_of(std::ptrdiff_t index) const {
  return checked_product(index, extent());
}

std::optional<std::size_t> Datatype::values_in(Bytes bytes) const {
  if (size_ == 0) return bytes == 0 ? std::optional<std::size_t>{0} : std::nullopt;
  std::size_t values = bytes / size_ * values_;
  std::size_t rest = bytes % size_;
  if (parts_.empty()) {
    if (rest % element_size_ != 0) return std::nullopt;
    return values + rest / element_size_;
  }
  for (const auto& [type, count] : parts_) {
    if (rest == 0) break;
    const std::size_t share = std::min(rest, count * type->size_);
    const std::optional<std::size_t> more = type->values_in(Bytes{share});
    if (!more) return std::nullopt;
    values += *more;
    rest -= share;
  }
  return values;
}

Bytes Datatype::bytes_of(std::size_t values) const {
  if (size_ == 0) return Bytes{0};
  if (parts_.empty()) return Bytes(checked_product(values, element_size_));
  std::ptrdiff_t bytes = checked_product(values / values_, size_);
  std::size_t rest = values % values_;
  for (const auto& [type, count] : parts_) {
    if (rest == 0) break;
    const std::size_t share = std::min(rest, count * type->values_);
    bytes = checked_sum(bytes, std::size_t{type->bytes_of(share)});
    rest -= share;
  }
  return Bytes(bytes);
}

void Datatype::for_each_value(std::size_t count,
                              const std::function<void(Element, std::size_t)>& visit) const {
  if (size_ == 0 || count == 0) return;
  if (parts_.empty()) return visit(element_, count * values_);
  if (parts_.size() == 1) return parts_[0].type->for_each_value(count * parts_[0].count, visit);
  for (std::size_t item = 0; item < count; ++item) {
    for (const Part& part : parts_) part.type->for_each_value(part.count, visit);
  }
}

const Datatype* const* make_predefined_datatypes() {
  static const auto types = [] {
    std::array<const Datatype*, element_kinds> all{};
    const auto at = [&](Element element) -> auto& {
      return all[static_cast<std::size_t>(element)];
    };
    for_each_kind([&]<class T, Family F>(Kind<T, F> kind) {
      DatatypeBuilder builder;
      if constexpr (F == Family::pair) {
        builder.add(*at(element_of<decltype(T::value)>), {0, 1});
        builder.add(*at(element_of<decltype(T::index)>), {offsetof(T, index), 1});
        builder.pad_to_alignment().name_pair(kind.element);
      } else {
        builder.add_value(kind.element, sizeof(T), alignof(T));
      }
      at(kind.element) = for_ever(builder);
    });
    return all;
  }();
  return types.data();
}

const Datatype& lower_bound_marker() {
  static const Datatype* const marker = for_ever(DatatypeBuilder{}.set_bounds(0, std::nullopt));
  return *marker;
}

const Datatype& upper_bound_marker() {
  static const Datatype* const marker = for_ever(DatatypeBuilder{}.set_bounds(std::nullopt, 0));
  return *marker;
}

std::string_view name(Element element) {
  std::string_view found = element == Element::none ? "no values" : "values of several kinds";
  for_each_kind([&](auto kind) {
    if (kind.element == element) found = kind.name;
  });
  return found;
}

}  // namespace weft::impl

// The datatypes that exist from the start, and the names of their kinds.
#include <array>
#include <cstddef>
#include <type_traits>

#include "data/datatype.hpp"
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

class Predefined {
 public:
  Predefined() {
    for_each_kind([this]<class T, Family F>(Kind<T, F> kind) {
      if constexpr (F == Family::pair) {
        add_pair(kind.element, element_of<decltype(T::value)>, element_of<decltype(T::index)>,
                 offsetof(T, index));
      } else {
        add_basic(kind.element, sizeof(T), alignof(T));
      }
    });
  }

  [[nodiscard]] const Datatype* const* types() const { return types_.data(); }

 private:
  const Datatype*& at(Element element) { return types_[static_cast<std::size_t>(element)]; }

  void add_basic(Element element, std::size_t size, std::size_t alignment) {
    at(element) = for_ever(DatatypeBuilder{}.add_value(element, size, alignment));
  }

  void add_pair(Element pair, Element value, Element index, std::ptrdiff_t index_offset) {
    at(pair) = for_ever(DatatypeBuilder{}
                            .add(*at(value), {0, 1})
                            .add(*at(index), {index_offset, 1})
                            .pad_to_alignment()
                            .name_pair(pair));
  }

  std::array<const Datatype*, element_kinds> types_{};
};

}  // namespace

const Datatype* const* make_predefined_datatypes() {
  static const Predefined all;
  return all.types();
}

const Datatype& lower_bound_marker() {
  static const Datatype* const marker = for_ever(DatatypeBuilder{}.set_lower_bound(0));
  return *marker;
}

const Datatype& upper_bound_marker() {
  static const Datatype* const marker = for_ever(DatatypeBuilder{}.set_upper_bound(0));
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

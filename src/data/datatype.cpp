// Counting and walking the values of a datatype.
#include "data/datatype.hpp"

#include <algorithm>

#include "data/datatype_builder.hpp"

namespace weft::impl {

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

}  // namespace weft::impl

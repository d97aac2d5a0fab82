#pragma once

#include "data/element.hpp"
#include "data/view.hpp"

namespace weft::impl {

/// Turns sums of `count` operands into averages, which are rounded once more. The elements are real
/// or complex.
void divide_sums(const View& sums, Element element, int count);

}  // namespace weft::impl

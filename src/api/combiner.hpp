#pragma once

#include <optional>

#include <weft/detail/combiner.hpp>

#include "data/reduction.hpp"

namespace weft::detail {

/// Holds the core's operator for a function with state, during a call. That of a blocking call
/// borrows the function and allocates nothing; a request goes on to share one that has a copy.
class BoundOperator {
 public:
  [[nodiscard]] impl::Reduction bind(const Combiner& combiner) {
    return {combiner.op != nullptr ? *combiner.op : make(combiner), *combiner.type};
  }

 private:
  const impl::Operator& make(const Combiner& combiner);

  std::optional<impl::Operator> borrowing_;
  impl::Ref<const impl::Operator> owning_;
};

}  // namespace weft::detail

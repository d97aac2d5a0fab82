// The public RMA values are the internal ones under other names.
#pragma once

#include <bit>
#include <cstddef>

#include <weft/descriptor.hpp>
#include <weft/transfer.hpp>

#include "rma/operation.hpp"

namespace weft::detail {

static_assert(offsetof(DescriptorState, bytes) == offsetof(impl::rma::Descriptor, length) &&
              offsetof(DescriptorState, value) == offsetof(impl::rma::Descriptor, value) &&
              offsetof(DescriptorState, owner) == offsetof(impl::rma::Descriptor, owner) &&
              offsetof(DescriptorState, keying) == offsetof(impl::rma::Descriptor, keying));
static_assert(static_cast<int>(Permission::write) ==
              static_cast<int>(impl::rma::Permission::write));
static_assert(static_cast<int>(Route::packets) == static_cast<int>(impl::Route::packets));

inline impl::rma::Descriptor core_of(const DescriptorState& descriptor) {
  return std::bit_cast<impl::rma::Descriptor>(descriptor);
}
inline DescriptorState state_of(const impl::rma::Descriptor& descriptor) {
  return std::bit_cast<DescriptorState>(descriptor);
}

}  // namespace weft::detail

// The public values of remote memory are the core's under other names.
#pragma once

#include <bit>
#include <cstddef>

#include <weft/descriptor.hpp>
#include <weft/transfer.hpp>

#include "remote/operation.hpp"

namespace weft::detail {

static_assert(offsetof(DescriptorState, bytes) == offsetof(impl::remote::Descriptor, length) &&
              offsetof(DescriptorState, value) == offsetof(impl::remote::Descriptor, value) &&
              offsetof(DescriptorState, owner) == offsetof(impl::remote::Descriptor, owner) &&
              offsetof(DescriptorState, keying) == offsetof(impl::remote::Descriptor, keying));
static_assert(static_cast<int>(Permission::write) ==
              static_cast<int>(impl::remote::Permission::write));
static_assert(static_cast<int>(Route::packets) == static_cast<int>(impl::remote::Route::packets));

inline impl::remote::Descriptor core_of(const DescriptorState& descriptor) {
  return std::bit_cast<impl::remote::Descriptor>(descriptor);
}
inline DescriptorState state_of(const impl::remote::Descriptor& descriptor) {
  return std::bit_cast<DescriptorState>(descriptor);
}

}  // namespace weft::detail

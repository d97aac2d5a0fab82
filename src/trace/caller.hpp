// The program's own call site, where the bindings of another language stand between it and Weft.
#pragma once

#include <weft/export.hpp>

#include <utility>

/// Weft's Fortran bindings leave their return address here, for the MPI function that they call.
extern "C" WEFT_EXPORT constinit thread_local const void* weft_caller
    [[gnu::tls_model("initial-exec")]];

namespace weft::impl {

[[gnu::always_inline]] inline const void* take_caller(const void* return_address) {
  return weft_caller != nullptr ? std::exchange(weft_caller, nullptr) : return_address;
}

}  // namespace weft::impl

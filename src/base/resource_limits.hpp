// The limits that a shell or a batch system sets for a process, for errors that run into one.
#pragma once

#include <string>

namespace weft::impl {

/// Which limit may have caused this `errno` and should be raised, from "; " on. Else empty.
std::string advice_for(int error);

}  // namespace weft::impl

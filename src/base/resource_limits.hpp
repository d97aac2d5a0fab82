// The limits that a shell or a batch system sets for a process, for errors that run into one.
#pragma once

#include <string>

namespace weft::impl {

/// Advice, starting with "; ", on which limit may have caused this `errno`. Empty if none may have.
std::string advice_for(int error);

}  // namespace weft::impl

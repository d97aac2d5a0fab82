#pragma once

#include <string>

namespace weft::impl {

/// The folder that holds this copy of Weft's bin/, lib/, include/ and etc/. It is found from the
/// file that this code was loaded from, so an installation can be moved.
std::string installation_prefix();

}  // namespace weft::impl

#pragma once

#include <string>

namespace weft::impl {

/// The subnet of the interface that has this numeric address, as "10.1.0.0/16". Empty for none.
std::string subnet_of(const std::string& address);

}  // namespace weft::impl

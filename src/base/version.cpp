#include "base/version.hpp"

namespace weft::impl {

constinit const std::string_view version = WEFT_VERSION;

}  // namespace weft::impl

#pragma once

#include <memory>

#include "process/launcher.hpp"

namespace weft::impl {

/// Loads libpmix, and joins the launcher whose PMIx server the environment names.
std::unique_ptr<Launcher> join_pmix();

}  // namespace weft::impl

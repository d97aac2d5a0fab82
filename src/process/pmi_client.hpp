#pragma once

#include <memory>

#include "process/launcher.hpp"

namespace weft::impl {

/// Joins the launcher that speaks PMI-1 on `socket`, which stays the caller's.
std::unique_ptr<Launcher> join_pmi(int socket, Process self, int size);

}  // namespace weft::impl

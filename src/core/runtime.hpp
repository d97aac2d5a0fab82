// What a process in a job consists of. Only the core sees it.
#pragma once

#include <memory>

#include "boot/launcher.hpp"
#include "core/registry.hpp"
#include "engine/context.hpp"
#include "transport/shm/node.hpp"

namespace weft::impl {

struct Runtime {
  explicit Runtime(Launcher& joined);

  Launcher& launcher;
  Process self;
  Node node;
  Context context;
  Registry registry;
  CommunicatorPtr world;
  CommunicatorPtr alone;
};

/// Set by the first `join_job` and never destroyed: handles may be dropped at any time up to the
/// process's end, and a process that exits in the middle of a job must not wait for anyone.
inline Runtime* the_runtime = nullptr;

inline Runtime& runtime() { return *the_runtime; }

}  // namespace weft::impl

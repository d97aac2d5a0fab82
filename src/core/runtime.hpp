// What a process in a job consists of. Only the core sees it.
#pragma once

#include <memory>
#include <string>

#include "boot/launcher.hpp"
#include "core/registry.hpp"
#include "engine/contexts.hpp"
#include "transport/shm/node.hpp"

namespace weft::impl {

class Network;
namespace watch {
class Watch;
}

struct Runtime {
  explicit Runtime(Launcher& joined);
  ~Runtime();

  /// Fits the waiting and the engine to the cores of this real host. All ranks must have started.
  void settle_on_host();
  [[nodiscard]] int count_nodes() const;
  [[nodiscard]] std::string describe_transport() const;

  Launcher& launcher;
  Process self;
  Node node;
  /// Null for a job that does not use libfabric.
  std::unique_ptr<Network> network;
  Contexts contexts;
  std::unique_ptr<watch::Watch> watch;
  Registry registry;
  CommunicatorPtr world;
  CommunicatorPtr alone;

 private:
  struct Meeting;

  static Meeting meet(Launcher& launcher);
  Runtime(Launcher& joined, Meeting meeting);
  [[nodiscard]] bool is_one_node() const { return node.members().size() == launcher.size(); }
  std::unique_ptr<Network> join_network(std::uint64_t job_key);
  std::unique_ptr<Transport> open_transport(int context);
};

/// Set by the first `join_job` and never destroyed: handles may be dropped at any time up to the
/// process's end, and a process that exits in the middle of a job must not wait for anyone.
inline Runtime* the_runtime = nullptr;

inline Runtime& runtime() { return *the_runtime; }

}  // namespace weft::impl

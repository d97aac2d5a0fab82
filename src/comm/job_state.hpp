// What a process in a job consists of. The runtime fills it in at start-up.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "coll/resources.hpp"
#include "comm/registry.hpp"
#include "process/launcher.hpp"
#include "progress/contexts.hpp"
#include "transport/shm/node.hpp"
#include "watchdog/local_monitor.hpp"

namespace weft::impl {

namespace watchdog {
class Watchdog;
}

struct JobState {
  /// `neighbours` share the file with this process, and the arena in it.
  JobState(Launcher& joined, SharedFile file, FileOffset arena, Group neighbours,
           Engine::Options engine_options);
  ~JobState();

  CollectiveResources& resources_of(Context& context) {
    JobState& owner = &context.all() == &contexts ? *this : *unjoined;
    return *owner.collective_resources[context.index()];
  }
  /// How many contexts this rank would spread its communicators over.
  [[nodiscard]] int usable_contexts() const;
  /// Ranks that agree on a communicator's id and on the count agree on its context. It is made on
  /// first use.
  Context& context_of(CommunicatorId id, int usable);

  Launcher& launcher;
  Process self;
  Node node;
  Contexts contexts;
  /// By context.
  std::array<std::unique_ptr<CollectiveResources>, Contexts::most> collective_resources;
  /// Adds a context and its resources. After start-up it needs the mutex. Null if there is only
  /// one.
  void (*add_context)(JobState&) = nullptr;
  std::mutex contexts_mutex;
  /// The program has asked to call from several threads at once.
  std::atomic<bool> is_threaded = false;
  bool has_network = false;
  bool has_shared_heap = false;
  watchdog::CollectiveLogs logs;
  watchdog::LocalMonitor monitor{contexts, logs, self, launcher.size()};
  /// Null, like the communicators below, in the state of a process that has not joined the others.
  std::unique_ptr<watchdog::Watchdog> watchdog;
  Registry registry;
  CommunicatorPtr world;
  CommunicatorPtr alone;
  /// The intercommunicator to those who have spawned this job, until the program takes it.
  CommunicatorPtr parent;
  /// As the names of the job's sockets show it.
  std::string name;
  /// See `Parentage`.
  std::string family;
  /// The state that this one has replaced on joining. Its communicators live on in its context.
  JobState* unjoined = nullptr;
};

// These are set by the first `join_job` and never destroyed: handles may be dropped at any time up
// to the process's end, and a process that exits in the middle of a job must not wait for anyone.
// The launcher comes first, so that a failure in the rest can still end the other ranks.
inline Launcher* the_launcher = nullptr;
inline std::atomic<JobState*> the_job_state = nullptr;
/// How many `join_job` calls have not been undone.
inline std::atomic<int> memberships = 0;

/// Whether they have all been undone at some time.
inline std::atomic<bool> has_left_job = false;

inline JobState& job_state() { return *the_job_state.load(std::memory_order_acquire); }

}  // namespace weft::impl

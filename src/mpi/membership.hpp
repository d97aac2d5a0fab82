// The bindings' part in the job, which the world model and all sessions share.
#pragma once

#include <atomic>

namespace weft::detail {
/// Tells which ABI's bindings have started. Unlike the variables below, all ABIs share it.
inline constinit std::atomic<const void*> bindings_in_use{nullptr};
}  // namespace weft::detail

namespace weft::mpi {

/// Of the world model alone.
enum class Phase { before_init, running, finalized };
inline constinit std::atomic<Phase> phase{Phase::before_init};

/// One for the world model while it runs, and one for each session.
inline constinit std::atomic<int> open_models{0};

inline bool is_running() { return open_models.load(std::memory_order_relaxed) != 0; }

/// Fails for a number that is no thread level.
const char* name_of_thread_level(int level);

/// The first one joins the job.
void open_model(int level);

/// A process can leave its job only once, and sessions may come and go. So the last model leaves
/// at once if it is the world's, and else when the process exits, with whatever status.
enum class Model : bool { world, session };
void close_model(Model model);

}  // namespace weft::mpi

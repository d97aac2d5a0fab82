// The steps between the stages in membership.hpp.
#pragma once

#include "comm/job_state.hpp"

namespace weft::impl {

/// Checks the settings, and sets `the_launcher`. It waits for no other rank. `given` may be null.
void find_launcher(const StorePlace* given);
/// Fills in a `JobState` for this process alone.
void start_unjoined();
/// Joins the other ranks, and puts a whole `JobState` in the place of any such.
void start_up();
void allow_concurrent_calls(JobState& job);

/// While a process is idle, the job takes its exit as a departure and not as a loss.
void set_idle(bool becomes_idle);

/// Finishes what is in flight, waits for all ranks, and stops the library's threads.
void shut_down();
/// Starts those threads again.
void resume();
/// Undoes `resume`, once this process's sends have gone.
void suspend();
/// For the exit of a process that has shut down.
void close_network();

}  // namespace weft::impl

// Joining and leaving the job. Both APIs share it, and the last to leave ends it.
#pragma once

namespace weft::impl {

enum class Callers : bool { one_at_a_time, concurrent };

/// The first call joins the other ranks. Fails once the job has been left for good.
void join_job(Callers callers);
/// Undoes one `join_job`. The last finishes what is in flight and waits for all ranks; after it,
/// communicators and requests can only be dropped.
void leave_job();
/// Marks one `join_job` as kept only so that the job can be used again. While no other is in force,
/// the process has sent all that its peers need, and may exit in any way without `leave_job`.
void set_membership_unused(bool is_unused);

// The steps that these take, for the runtime alone.
/// Joins the launcher and the other ranks, and fills in the `JobState`.
void start_up();

/// Finishes what is in flight, waits for all ranks, and leaves the launcher.
void shut_down();
/// While a process is idle, the job takes its exit as a departure and not as a loss.
void set_idle(bool becomes_idle);

}  // namespace weft::impl

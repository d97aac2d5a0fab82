// This process's part in the job. Both APIs share it, and the last to leave ends it.
#pragma once

#include "base/condition.hpp"
#include "boot/group.hpp"

namespace weft::impl {

class Communicator;

enum class Callers : bool { one_at_a_time, concurrent };

/// The first call joins the other ranks. Fails once the job has been left for good.
void join_job(Callers callers);
/// Undoes one `join_job`. The last finishes what is in flight and waits for all ranks; after it,
/// communicators and requests can only be dropped.
void leave_job();
/// Marks one `join_job` as kept only so that the job can be used again. While no other is in force,
/// the process has sent all that its peers need, and may exit in any way without `leave_job`.
void set_membership_unused(bool is_unused);
[[nodiscard]] bool is_in_job();
/// Whether this rank is to end the job, after a report of why.
[[nodiscard]] bool has_verdict();
/// Ends every rank of the job with this exit status. Also works outside a job.
[[noreturn]] void abort_job(int status);

// These need `is_in_job()`.
Communicator& world();
Communicator& self_communicator();
Process own_process();
/// In the order in which their losses became known here.
Group lost_among(const Group& group);
/// Equal for processes that share memory.
int node_of(Process process);
/// Which of the job's programs this process runs, from 0.
int program_number();

/// Moves all work along once, for calls that test. It gives up the core if others need it more.
void poll();
/// Moves all work along until `done`, and sleeps when there is none. `done` is asked after
/// anything has happened in the library, and runs with no context held.
void wait_until(Condition done);
/// Has `wait_until` in other threads ask again, after a change that the library cannot see.
void wake_waiters();

}  // namespace weft::impl

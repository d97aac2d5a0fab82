// Joining and leaving the job. Both APIs share it.
//
// - unjoined: A session has begun, which waits for nobody. Communicators of this process alone
// work.
// - joined: All ranks have started up together.
// - left: They have all shut down together. The launcher is kept until the process exits.
// - returned: A session has begun after that. It needs no start-up, and ends with no shut-down.
#pragma once

#include "comm/communicator.hpp"

namespace weft::impl {

enum class Callers : bool { one_at_a_time, concurrent };
enum class Joining : bool { now, when_needed };

struct StorePlace;

/// Makes `is_in_job()` true. A place that is given after the first time must be the same.
void join_job(Callers callers, Joining joining = Joining::now, const StorePlace* given = nullptr);
/// For a call that involves other processes. Throws `Errc::lost` if a rank has exited unjoined.
void require_joined();
/// As `create_from_group`. It joins the job unless this process is the only member.
CommunicatorPtr create_in_session(const Group& group, Tag tag);

/// Undoes one `join_job`. The last finishes what is in flight and, the first time, waits for all
/// ranks. After it, communicators and requests can only be dropped.
void leave_job();
/// Marks one `join_job` as kept only so that the job can be used again. While no other is in force,
/// the process has sent all that its peers need, and may exit in any way without `leave_job`.
void set_membership_unused(bool is_unused);

}  // namespace weft::impl

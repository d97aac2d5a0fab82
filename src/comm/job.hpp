// What the APIs ask of this process's part in the job.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/backoff.hpp"
#include "process/group.hpp"

namespace weft::impl {

class Communicator;
class Context;

[[nodiscard]] bool is_in_job();
/// Whether this rank is to end the job, after a report of why.
[[nodiscard]] bool has_verdict();
/// For an error on its way to the program, which may then free its buffers. A halt stops all that
/// touches them but the I/O threads, so after a halt this waits for those.
void settle_after_halt();
/// Ends every rank of the job with this exit status. Also works outside a job.
[[noreturn]] void abort_job(int status);
/// The same with status 1, for an error that no caller could get. Prints the reason.
[[noreturn]] void abort_because(std::string_view reason);
/// The same for the error that is being handled, unless the watchdog's report has given it.
[[noreturn]] void abort_for_error(std::string_view consequence = "");

// These two need the process to have joined the others.
Communicator& world();
Communicator& self_communicator();

// These need only `is_in_job()`.
Process own_process();
Group own_job();
/// Whether the job goes on when one of its ranks is lost.
[[nodiscard]] bool keeps_going();
/// The number of this rank's node among those of the communicator, as a colour for `split`.
int own_node_in(const Communicator& communicator);
/// Which of the job's programs this process runs, from 0.
int program_number();
/// How many processes could usefully run in all, this job's included, if that is known.
std::optional<int> universe_size();
/// The intercommunicator to those who have spawned this job. Null after the first call.
std::shared_ptr<Communicator> take_parent();

/// Moves all work along once, for calls that test. It gives up the core if others need it more.
/// False if nothing has happened.
bool poll();
/// The same for a test of this context's work, which seldom disturbs the threads in the others.
bool poll(Context& context);
/// Moves all work along until `done`, and sleeps when there is none. `done` is asked after
/// anything has happened in the library, and runs with no context held.
void wait_until(Condition done);
/// Has `wait_until` in other threads ask again, after a change that the library cannot see.
void wake_waiters();

}  // namespace weft::impl

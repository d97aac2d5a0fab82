// Ending the job from this process. Other threads may hold any lock for ever, and the caller may be
// a signal handler that has interrupted malloc. So nothing here allocates, and whatever may block
// runs under a deadline.
#pragma once

namespace weft::impl {

/// The exit status that stands for the code of an abort. Only code 0 reads as success.
constexpr int abort_status(int code) { return code != 0 && code % 256 == 0 ? 1 : code & 255; }

/// The socket on which a PMI-1 launcher is to hear of an abort, or a negative number.
void set_abort_socket(int socket);

/// From now on the job ends with this code within a few seconds, wherever the caller gets stuck.
/// Call it before saying why. Only the first call counts.
void start_abort_deadline(int code);

/// Starts the deadline and sees buffered output to the launcher. Only the first caller returns.
void prepare_abort(int code);

/// Does `prepare_abort`, tells a PMI-1 launcher, and exits.
[[noreturn]] void abort_process(int code);

}  // namespace weft::impl

#pragma once

namespace weft::impl {

/// Finishes what is in flight, waits for all ranks, and leaves the launcher.
void shut_down();
/// While a process is idle, the job takes its exit as a departure and not as a loss.
void set_idle(bool becomes_idle);

}  // namespace weft::impl

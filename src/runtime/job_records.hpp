// WEFT_PROFILE and WEFT_TRACE, from a job's start-up to its end. All of these do nothing if neither
// is set.
#pragma once

#include "process/launcher.hpp"

namespace weft::impl {

/// Throws at once for what would keep the records from being made.
void prepare_records(const Launcher& launcher);
/// Before the watchdog thread starts.
void attach_records();
/// Collective. From now on SIGTERM has the records written before it ends the process.
void begin_records();
/// Stops recording, and writes the trace if `have_all_come`, which is then collective.
void end_records(bool have_all_come);
/// Returns once rank 0 has written the profile. The watchdog must still be running.
void hand_in_profile();

}  // namespace weft::impl

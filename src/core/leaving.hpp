// What a rank finishes before it may leave its job, or exit.
#pragma once

namespace weft::impl {

/// Runs callbacks until no more are owed.
void finish_callbacks();

/// Ends all that peers need this process for, without meeting them.
void finish_sends();

/// The job's last collectives. After them no message is moving between the program's buffers. They
/// do not return if the ranks have disagreed on any collective, unless `WEFT_CHECKS` allows that.
/// Gives false as soon as a rank has departed, which will never join them.
[[nodiscard]] bool meet_for_last_time();

}  // namespace weft::impl

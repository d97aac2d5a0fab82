#pragma once

namespace weft::impl {

/// Joins the launcher and the other ranks, and fills in the `JobState`.
void start_up();

}  // namespace weft::impl

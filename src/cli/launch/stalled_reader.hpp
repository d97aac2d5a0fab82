// A reader that has stalled must not keep the launcher of a killed job alive. One that is only slow
// still gets all of the output.
#pragma once

namespace weft::cli {

/// From now on this process exits once 2 s pass without progress. A signal handler may call it.
void exit_if_reader_stalls();

void note_reader_progress();

}  // namespace weft::cli

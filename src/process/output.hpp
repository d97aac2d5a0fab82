// Getting what the program prints out of its buffers, since a rank may be killed at any moment.
#pragma once

namespace weft::impl {

/// Has stdout written line by line, as on a terminal, unless the program has chosen otherwise.
/// That covers C, the C++ streams and Python. What has been printed so far goes out too.
void write_output_by_lines();

/// Flushes the files of C and gfortran, and C++'s standard streams. Unlike `fflush(nullptr)`, it
/// does not wait for a thread that reads. It allocates nothing, but may block.
void flush_all_output();

/// Waits a little for the launcher to read its pipes. Hydra drops the output that it has not read
/// when it takes an abort, and with it the reason.
void let_output_drain();

}  // namespace weft::impl

#pragma once

namespace weft::cli {

/// `weft info --check`: tests this process's host, as one rank of its launcher's job, and prints a
/// line for each test. Returns the exit status.
int check_host();

}  // namespace weft::cli

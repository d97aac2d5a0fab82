// The parts of `weft info` that concern the network.
#pragma once

namespace weft::cli {

/// Lists this host's network devices with what each can do, or says why there are none.
void print_devices();

/// Tests this process's host, as one rank of its launcher's job, and prints a line for each test.
/// Returns the exit status.
int check_host();

}  // namespace weft::cli

// Where in the program a call was made. A rank names a site by its file and offset, which is cheap.
// Whoever prints a report turns those into functions and lines.
#pragma once

#include <string>
#include <vector>

namespace weft::impl::watchdog {

/// As "/bin/solver+0x1a2f#5e1f", where the last part is from the file's build id. Empty for null,
/// and for an address in Weft itself or in another library's bindings.
std::string describe_site(const void* return_address);

/// For a call that this thread is in. If that came from another library's bindings, this unwinds
/// the stack to where the program has called those. Else it gives `return_address` back.
const void* skip_bindings(const void* return_address);

/// Gives each site that follows "from " as "main (solver.c:17)", or as "solver+0x1a2f" where the
/// file says nothing or has been replaced.
std::vector<std::string> with_source_lines(std::vector<std::string> lines);

}  // namespace weft::impl::watchdog

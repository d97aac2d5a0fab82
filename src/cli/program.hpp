// Starting the user's program.
#pragma once

#include <string>
#include <vector>

#include <utility>
#include "base/environment.hpp"
#include "cli/failure.hpp"

namespace weft::cli {

using Words = std::vector<std::string>;
using Environment = std::vector<std::pair<std::string, std::string>>;

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

using impl::variable;
void set_variables(const Environment& environment);

/// Sets this process's environment so that the programs it starts load Weft as their MPI library.
void redirect_mpi_to_weft();

inline constexpr const char* shared_heap_help =
    "Take the long blocks of malloc from memory that the node's other ranks can map";
/// Likewise, so that they have a shared heap.
void preload_shared_heap();

/// Replaces this process by `program`, searching PATH. Returns only when it cannot, with `errno`.
int try_to_become(const Words& program);

/// As a shell reads it back, with words quoted in the form `-I"a b"` that build systems also read.
std::string as_command_line(const Words& words);

/// The failure for that `errno`, with the exit status that a shell would give.
Failure cannot_start(const std::string& name, int error);

}  // namespace weft::cli

// The flags of `mpiexec` whose values have a grammar of their own.
#pragma once

#include <span>
#include <string>

#include "cli/mpiexec/request.hpp"

namespace weft::cli {

/// A flag and its values.
using Given = std::span<const std::string>;

int count_in(Given given);
/// As in `0-3,8`.
Cpus cpus_in(Given given, std::string_view list);

/// `core`, `core:2`, `none` or `user:0+1,2+3`.
void set_binding(MpiexecRequest& request, Given given);
/// `node`, `socket:PE=4` or `ppr:2:node`.
void set_mapping(MpiexecRequest& request, Given given);
/// `tag,merge,file=NAME`.
void set_output(MpiexecRequest& request, Given given);
/// A rank, or `none`.
void set_input(MpiexecRequest& request, Given given);

/// Each rank's streams go to files of their own in this folder, as under Open MPI.
void send_output_to_folder(Streams& streams, const std::string& folder);

}  // namespace weft::cli

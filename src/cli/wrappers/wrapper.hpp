// What the compiler wrappers share. Each runs a compiler with the flags that find Weft.
#pragma once

#include "cli/program.hpp"

namespace weft::cli {

/// `compiler` is a path, or several words such as `ccache gcc`. The user's `arguments` follow
/// `own_flags`, and so win over them.
int compile_with_weft(const std::string& compiler, const Words& own_flags, Words arguments);

/// Runs the wrapper of an installed MPICH, whose bindings then call Weft.
int compile_fortran(const Words& arguments);

}  // namespace weft::cli

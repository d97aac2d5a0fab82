#pragma once

#include "cli/shell.hpp"

namespace weft::test {

class Programs : public ShellTest {
 protected:
  /// The script also has `$programs`, `$flags`, which they need, and the other libraries' headers.
  std::string with_programs(const std::string& script) const {
    return output_of("mpich_headers='" MPICH_HEADERS "' open_mpi_headers='" OPEN_MPI_HEADERS
                     "' programs='" PROGRAMS "' flags='" +
                     sanitizer_flags() + "'\n" + script);
  }
};

}  // namespace weft::test

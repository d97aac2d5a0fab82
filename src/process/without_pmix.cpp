#include "base/error.hpp"
#include "process/launcher.hpp"

namespace weft::impl {

std::unique_ptr<Launcher> join_pmix() {
  fail(Errc::unsupported,
       "the launcher speaks PMIx, but this Weft was built without it: use srun --mpi=pmi2 or "
       "Hydra's mpiexec, or build Weft with -DWEFT_WITH_PMIX=ON");
}

}  // namespace weft::impl

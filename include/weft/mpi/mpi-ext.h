/* Programs for Open MPI include this for its extensions. Those that Weft has are in mpi.h. */
#include "mpi.h"

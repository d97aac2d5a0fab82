/* Older programs include this for the calls on files, which are in mpi.h. */
#include "mpi.h"

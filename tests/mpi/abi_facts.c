/* Compiled against Weft's mpi.h and against MPICH's, with FACTS as the name of its function. */
#include "abi_facts.h"

#include <mpi.h>
#include <stddef.h>
#include <string.h>

#define FACT(expression) {#expression, (long long)(expression)},
#define CONSTANT(name) {#name, (long long)(name)},
#define TYPE(type) FACT(sizeof(type)) FACT(_Alignof(type))

#if REFERENCE_VERSION >= 5
#define NEWER_CONSTANT(name) {#name, (long long)(name)},
#else
#define NEWER_CONSTANT(name)
#endif

size_t FACTS(struct AbiFact* out) {
  /* clang-format off */
  const struct AbiFact facts[] = {
#include "abi_constants.inc"
    TYPE(MPI_Aint) TYPE(MPI_Count) TYPE(MPI_Offset) TYPE(MPI_Fint)
    TYPE(MPI_Comm) TYPE(MPI_Datatype) TYPE(MPI_Errhandler) TYPE(MPI_File) TYPE(MPI_Group)
    TYPE(MPI_Info) TYPE(MPI_Message) TYPE(MPI_Op) TYPE(MPI_Request) TYPE(MPI_Session) TYPE(MPI_Win)
    TYPE(MPI_Status) TYPE(MPI_F08_status)
    FACT(offsetof(MPI_Status, MPI_SOURCE)) FACT(offsetof(MPI_F08_status, MPI_SOURCE))
    FACT(offsetof(MPI_Status, MPI_TAG)) FACT(offsetof(MPI_F08_status, MPI_TAG))
    FACT(offsetof(MPI_Status, MPI_ERROR)) FACT(offsetof(MPI_F08_status, MPI_ERROR))
  };
  /* clang-format on */
  memcpy(out, facts, sizeof facts);
  return sizeof facts / sizeof facts[0];
}

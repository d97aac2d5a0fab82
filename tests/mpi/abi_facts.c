/* Compiled against Weft's mpi.h and against another's, with FACTS as the name of its function. */
#include "abi_facts.h"

#include <mpi.h>
#include <stddef.h>
#include <string.h>

#define FACT(expression) {#expression, (long long)(expression)},
#define CONSTANT(name) {#name, (long long)(name)},
#define TYPE(type) FACT(sizeof(type)) FACT(_Alignof(type))
#define STATUS(type) \
  TYPE(type)         \
  FACT(offsetof(type, MPI_SOURCE)) FACT(offsetof(type, MPI_TAG)) FACT(offsetof(type, MPI_ERROR))

size_t FACTS(struct AbiFact* out) {
  /* clang-format off */
  const struct AbiFact facts[] = {
#include "abi_constants.inc"
    TYPE(MPI_Aint) TYPE(MPI_Count) TYPE(MPI_Offset) TYPE(MPI_Fint)
    TYPE(MPI_Comm) TYPE(MPI_Datatype) TYPE(MPI_Errhandler) TYPE(MPI_File) TYPE(MPI_Group)
    TYPE(MPI_Info) TYPE(MPI_Message) TYPE(MPI_Op) TYPE(MPI_Request) TYPE(MPI_Win)
    STATUS(MPI_Status)
#if IS_RECENT || defined(MPICH)
    TYPE(MPI_Session) STATUS(MPI_F08_status)
#endif
  };
  /* clang-format on */
  memcpy(out, facts, sizeof facts);
  return sizeof facts / sizeof facts[0];
}

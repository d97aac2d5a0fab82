// The tools interface with no variables, events or categories, as the standard allows. Benchmarks
// start it to look for one library's variables, and stop if it does not start.
#include <mutex>

#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

constinit std::mutex tools_mutex;
int initializations = 0;

int check_query(const void* argument) {
  const std::lock_guard lock{tools_mutex};
  if (initializations == 0) return MPI_T_ERR_NOT_INITIALIZED;
  return argument == nullptr ? MPI_T_ERR_INVALID : MPI_SUCCESS;
}

int count_none(int* number) {
  const int code = check_query(number);
  if (code == MPI_SUCCESS) *number = 0;
  return code;
}

int find_none(const char* name) {
  const int code = check_query(name);
  return code == MPI_SUCCESS ? MPI_T_ERR_INVALID_NAME : code;
}

}  // namespace

WEFT_MPI_PLAIN(int, MPI_T_init_thread, int required, int* provided) {
  if (provided == nullptr) return MPI_T_ERR_INVALID;
  const std::lock_guard lock{tools_mutex};
  ++initializations;
  *provided = required;
  return MPI_SUCCESS;
}

WEFT_MPI_PLAIN(int, MPI_T_finalize, void) {
  const std::lock_guard lock{tools_mutex};
  if (initializations == 0) return MPI_T_ERR_NOT_INITIALIZED;
  --initializations;
  return MPI_SUCCESS;
}

WEFT_MPI_PLAIN(int, MPI_T_category_get_num, int* number) { return count_none(number); }
WEFT_MPI_PLAIN(int, MPI_T_cvar_get_num, int* number) { return count_none(number); }
WEFT_MPI_PLAIN(int, MPI_T_event_get_num, int* number) { return count_none(number); }
WEFT_MPI_PLAIN(int, MPI_T_pvar_get_num, int* number) { return count_none(number); }
WEFT_MPI_PLAIN(int, MPI_T_source_get_num, int* number) { return count_none(number); }

WEFT_MPI_PLAIN(int, MPI_T_category_get_index, const char* name, int*) { return find_none(name); }
WEFT_MPI_PLAIN(int, MPI_T_cvar_get_index, const char* name, int*) { return find_none(name); }
WEFT_MPI_PLAIN(int, MPI_T_event_get_index, const char* name, int*) { return find_none(name); }
WEFT_MPI_PLAIN(int, MPI_T_pvar_get_index, const char* name, int, int*) { return find_none(name); }

}  // namespace weft::mpi

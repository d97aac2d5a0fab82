#include "mpi/fortran/by_hand.hpp"

#include <deque>

namespace weft::mpi::fortran {
namespace {

/// C counts the terminator in the length that goes in, unless that is 0, and in that which comes
/// out.
template <class Work>
int with_terminator(int& length, Work work) {
  int counted = length > 0 ? length + 1 : length;
  const int code = work(&counted);
  if (code == MPI_SUCCESS) length = std::max(counted - 1, 0);
  return code;
}

int copy_status(const char* call, const void* from, void* to) {
  for (const void* const status : {from, static_cast<const void*>(to)}) {
    if (status == MPI_STATUS_IGNORE || is_ignored(status)) {
      return MPII_Raise(call, MPI_ERR_ARG,
                        "a status is MPI_STATUS_IGNORE, which cannot be converted");
    }
  }
  std::memcpy(to, from, sizeof(MPI_Status));
  return MPI_SUCCESS;
}

/// Keeps the strings of the lists that it makes.
class ArgumentLists {
 public:
  char* keep(Text text) {
    return const_cast<char*>(static_cast<const char*>(texts_.emplace_back(std::move(text))));
  }

  /// Fortran ends a list with a blank string.
  char** make(Texts given, std::size_t first = 0, std::size_t step = 1) {
    std::vector<char*>& list = lists_.emplace_back();
    for (std::size_t at = first; !given[at].empty(); at += step) list.push_back(keep(given[at]));
    list.push_back(nullptr);
    return list.data();
  }

 private:
  std::deque<Text> texts_;
  std::deque<std::vector<char*>> lists_;
};

/// At the other ranks the strings may be anything.
bool is_root(MPI_Comm comm, int root) {
  int rank = MPI_UNDEFINED;
  PMPI_Comm_rank(comm, &rank);
  return rank == root;
}

int* error_codes_at(int* address) {
  return address == &sentinel::errcodes_ignore() ? MPI_ERRCODES_IGNORE : address;
}

}  // namespace

int init() { return PMPI_Init(nullptr, nullptr); }
int init_thread(int required, int* provided) {
  return PMPI_Init_thread(nullptr, nullptr, required, provided);
}
int info_create_env(MPI_Info* info) { return PMPI_Info_create_env(0, nullptr, info); }

int info_get_string(MPI_Info info, const char* key, int* length, char* value, int* flag) {
  return with_terminator(
      *length, [&](int* counted) { return PMPI_Info_get_string(info, key, counted, value, flag); });
}

int session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int* length, char* name) {
  return with_terminator(*length, [&](int* counted) {
    return PMPI_Session_get_nth_pset(session, info, n, counted, name);
  });
}

int status_f2f08(const int* from, MPI_Status* to) {
  return copy_status("MPI_Status_f2f08", from, to);
}
int status_f082f(const MPI_Status* from, int* to) {
  return copy_status("MPI_Status_f082f", from, to);
}

// Calling it is what keeps the compiler from holding the buffer in registers.
int f_sync_reg(void* /*buffer*/) { return MPI_SUCCESS; }

int comm_spawn(const char* command, Texts arguments, int maxprocs, MPI_Info info, int root,
               MPI_Comm comm, MPI_Comm* intercomm, int* errcodes) {
  ArgumentLists lists;
  const bool has_arguments = arguments.first != &sentinel::argv_null() && is_root(comm, root);
  return PMPI_Comm_spawn(command, has_arguments ? lists.make(arguments) : MPI_ARGV_NULL, maxprocs,
                         info, root, comm, intercomm, error_codes_at(errcodes));
}

int comm_spawn_multiple(int count, Texts commands, Texts arguments, const int* maxprocs,
                        const MPI_Info* infos, int root, MPI_Comm comm, MPI_Comm* intercomm,
                        int* errcodes) {
  ArgumentLists lists;
  std::vector<char*> own_commands;
  std::vector<char**> own_arguments;
  for (int index = 0; index < (is_root(comm, root) ? count : 0); ++index) {
    own_commands.push_back(lists.keep(commands[index]));
    if (arguments.first != &sentinel::argvs_null())
      own_arguments.push_back(lists.make(arguments, index, count));
  }
  return PMPI_Comm_spawn_multiple(count, own_commands.data(),
                                  own_arguments.empty() ? MPI_ARGVS_NULL : own_arguments.data(),
                                  maxprocs, infos, root, comm, intercomm, error_codes_at(errcodes));
}

}  // namespace weft::mpi::fortran

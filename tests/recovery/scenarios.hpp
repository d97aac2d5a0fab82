// For programs that play the scenario which their first argument names.
#pragma once

#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <source_location>
#include <string>

namespace weft::test {

using Scenarios = std::map<std::string, std::function<void()>>;

inline void require(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "wrong at %s:%u\n", where.file_name(), where.line());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

inline int class_of(int code) {
  int found = 0;
  MPI_Error_class(code, &found);
  return found;
}

inline std::string text_of(int code) {
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.substr(0, length);
}

inline void require_class(int code, int expected,
                          std::source_location where = std::source_location::current()) {
  if (class_of(code) != expected) std::fprintf(stderr, "%s\n", text_of(code).c_str());
  require(class_of(code) == expected, where);
}

inline void require_success(int code,
                            std::source_location where = std::source_location::current()) {
  require_class(code, MPI_SUCCESS, where);
}

inline int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

inline int sum_over(MPI_Comm comm, int own) {
  int sum = 0;
  require_success(MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm));
  return sum;
}

}  // namespace weft::test

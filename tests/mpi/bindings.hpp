// What the tests of the MPI bindings share.
#pragma once

#include <gmock/gmock.h>
#include <mpi.h>

#include <array>
#include <string>

namespace weft::test {

/// Gives each test a communicator of its own, on which errors return. So do those on no object.
class Bindings : public testing::Test {
 protected:
  Bindings() {
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    find_place();
  }
  ~Bindings() override { MPI_Comm_free(&comm); }

  void find_place() {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
  }

  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  int next = 0;
  int previous = 0;
};

/// What a call such as `MPI_Comm_size(comm, &size)` leaves in its last argument.
template <class Result = int, class Function, class... Arguments>
Result ask(Function function, Arguments... arguments) {
  Result result{};
  EXPECT_EQ(function(arguments..., &result), MPI_SUCCESS);
  return result;
}

inline std::string error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  ask(MPI_Error_string, code, text.data());
  return text.data();
}

inline testing::AssertionResult fails(int code, int error_class, const char* words = "") {
  const std::string text = error_text(code);
  const int found = ask(MPI_Error_class, code);
  if (found == error_class && text.find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "class " << found << ", " << text;
}

}  // namespace weft::test

#define EXPECT_OK(call) EXPECT_TRUE(weft::test::fails(call, MPI_SUCCESS))
/// The arguments after the call are the error class and, if wanted, part of the error's text.
#define EXPECT_FAILS(call, ...) EXPECT_TRUE(weft::test::fails(call, __VA_ARGS__))

// Starts MPI for the tests of datatypes, packing and operators, and checks their errors.
#pragma once

#include <gmock/gmock.h>
#include <mpi.h>

#include <array>

struct ErrorsReturn : testing::Environment {
  void SetUp() override {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  }
  void TearDown() override { MPI_Finalize(); }
};
inline const auto* const errors_return = testing::AddGlobalTestEnvironment(new ErrorsReturn);

inline void expect_error(int code, int error_class, const char* cause) {
  int actual_class = MPI_SUCCESS;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_class(code, &actual_class);
  MPI_Error_string(code, text.data(), &length);
  EXPECT_EQ(actual_class, error_class) << cause;
  EXPECT_THAT(text.data(), testing::HasSubstr(cause));
}

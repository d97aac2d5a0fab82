#include <gmock/gmock.h>
#include <mpi.h>

#include <array>
#include <utility>

#include "mpi/datatype_support.hpp"

// MPICH's own Fortran and C++ bindings call these; mpi.h does not declare them.
extern "C" {
int MPIX_Op_create_x(void (*function)(void*, void*, MPI_Count, MPI_Datatype, void*),
                     void (*destructor)(void*), int commute, void* extra_state, MPI_Op* op);
int MPII_Op_set_cxx(MPI_Op op, void (*proxy)(void*, void*, int, MPI_Datatype, MPI_User_function*));
}

namespace {

using testing::ElementsAre;

int reduced(int in, int inout, MPI_Op op) {
  EXPECT_EQ(MPI_Reduce_local(&in, &inout, 1, MPI_INT, op), MPI_SUCCESS);
  return inout;
}

/// Writes one decimal digit after another, on any type made of ints with no gaps.
template <class Count>
void append_digit(void* in, void* inout, Count* count, MPI_Datatype* type) {
  int size = 0;
  EXPECT_EQ(MPI_Type_size(*type, &size), MPI_SUCCESS);
  for (Count i = 0; i < *count * size / 4; ++i) {
    static_cast<int*>(inout)[i] += 10 * static_cast<int*>(in)[i];
  }
}

TEST(Operators, EachPredefinedHandleMeansItsOperator) {
  for (const auto& [op, result] : {std::pair{MPI_SUM, 16},
                                   {MPI_PROD, 60},
                                   {MPI_MIN, 6},
                                   {MPI_MAX, 10},
                                   {MPI_LAND, 1},
                                   {MPI_LOR, 1},
                                   {MPI_LXOR, 0},
                                   {MPI_BAND, 2},
                                   {MPI_BOR, 14},
                                   {MPI_BXOR, 12}}) {
    EXPECT_EQ(reduced(6, 10, op), result);
  }
  EXPECT_EQ(reduced(0, 10, MPI_LAND), 0);
  const std::array in{1.0F, 5.0F};
  std::array inout{2.0F, 3.0F};
  MPI_Reduce_local(in.data(), inout.data(), 1, MPI_2REAL, MPI_MAXLOC);
  EXPECT_THAT(inout, ElementsAre(2, 3));
  MPI_Reduce_local(in.data(), inout.data(), 1, MPI_2REAL, MPI_MINLOC);
  EXPECT_THAT(inout, ElementsAre(1, 5));
}

TEST(Operators, UserFunctionsGetTheirOperandsInOrder) {
  std::array<MPI_Op, 2> ops{};
  MPI_Op_create(append_digit<int>, 0, &ops[0]);
  MPI_Op_create_c(append_digit<MPI_Count>, 1, &ops[1]);
  for (MPI_Op& op : ops) {
    EXPECT_EQ(reduced(4, 2, op), 42);
    int commutes = -1;
    MPI_Op_commutative(op, &commutes);
    EXPECT_EQ(commutes, &op - ops.data());
    MPI_Op_free(&op);
    EXPECT_EQ(op, MPI_OP_NULL);
  }
}

TEST(Operators, APendingReductionOutlivesItsOperatorAndDatatype) {
  MPI_Op op = MPI_OP_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op_create(append_digit<int>, 0, &op);
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Type_commit(&type);
  const std::array in{0, 0};
  std::array result{-1, -1};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Allreduce_init(in.data(), result.data(), 1, type, op, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &request);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  MPI_Start(&request);
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT_THAT(result, ElementsAre(0, 0));
  MPI_Request_free(&request);
}

TEST(Operators, OtherLanguagesPutTheirConventionsInBetween) {
  int state = 100;
  MPI_Op op = MPI_OP_NULL;
  const auto add_state = [](void*, void* inout, MPI_Count, MPI_Datatype, void* extra) {
    *static_cast<int*>(inout) += *static_cast<int*>(extra);
  };
  MPIX_Op_create_x(add_state, [](void* extra) { *static_cast<int*>(extra) = 0; }, 1, &state, &op);
  EXPECT_EQ(reduced(4, 2, op), 102);
  MPI_Op_free(&op);
  EXPECT_EQ(state, 0);

  MPI_Op_create(append_digit<int>, 0, &op);
  MPII_Op_set_cxx(op,
                  [](void* in, void* inout, int count, MPI_Datatype type, MPI_User_function* f) {
                    f(in, inout, &count, &type);
                    ++*static_cast<int*>(inout);
                  });
  EXPECT_EQ(reduced(4, 2, op), 43);
  MPI_Op_free(&op);
}

TEST(Operators, BadArgumentsAreNamed) {
  const double in = 1;
  double inout = 2;
  expect_error(MPI_Reduce_local(&in, &inout, 1, MPI_DOUBLE, MPI_BAND), MPI_ERR_OP, "double");
  expect_error(MPI_Reduce_local(&in, &inout, 1, MPI_DOUBLE, MPI_REPLACE), MPI_ERR_OP, "REPLACE");
  expect_error(MPI_Reduce_local(&in, &inout, 1, MPI_DOUBLE, MPI_OP_NULL), MPI_ERR_OP, "OP_NULL");
  expect_error(MPI_Reduce_local(MPI_IN_PLACE, &inout, 1, MPI_DOUBLE, MPI_SUM), MPI_ERR_BUFFER,
               "MPI_IN_PLACE");
  EXPECT_EQ(inout, 2);
  MPI_Op sum = MPI_SUM;
  expect_error(MPI_Op_free(&sum), MPI_ERR_OP, "predefined");
  expect_error(MPI_Op_create(nullptr, 1, &sum), MPI_ERR_ARG, "function");
}

}  // namespace

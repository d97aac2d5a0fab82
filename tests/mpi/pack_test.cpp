#include <gmock/gmock.h>
#include <mpi.h>

#include <array>

#include "mpi/datatype_support.hpp"

namespace {

using testing::ElementsAre;

TEST(Pack, AppendsAtThePositionAndUnpacksFromBottom) {
  const std::array numbers{1, 2};
  const double real = 2.5;
  std::array<char, 16> packed{};
  int position = 0;
  MPI_Pack(numbers.data(), 2, MPI_INT, packed.data(), 16, &position, MPI_COMM_SELF);
  MPI_Pack(&real, 1, MPI_DOUBLE, packed.data(), 16, &position, MPI_COMM_SELF);
  EXPECT_EQ(position, 16);

  std::array<int, 2> got_numbers{};
  double got_real = 0;
  const std::array lengths{2, 1};
  const std::array<MPI_Datatype, 2> types{MPI_INT, MPI_DOUBLE};
  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(got_numbers.data(), &addresses[0]);
  MPI_Get_address(&got_real, &addresses[1]);
  EXPECT_EQ(MPI_Aint_add(addresses[0], MPI_Aint_diff(addresses[1], addresses[0])), addresses[1]);
  MPI_Datatype both = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), addresses.data(), types.data(), &both);
  position = 0;
  expect_error(MPI_Unpack(packed.data(), 16, &position, MPI_BOTTOM, 1, both, MPI_COMM_SELF),
               MPI_ERR_TYPE, "not been committed");
  MPI_Type_commit(&both);
  MPI_Unpack(packed.data(), 16, &position, MPI_BOTTOM, 1, both, MPI_COMM_SELF);
  EXPECT_EQ(got_numbers, numbers);
  EXPECT_EQ(got_real, real);
  int size = 0;
  MPI_Pack_size(3, both, MPI_COMM_SELF, &size);
  EXPECT_EQ(size, 48);
  MPI_Type_free(&both);
}

TEST(Pack, TouchesNothingWhenTheBufferIsShort) {
  std::array numbers{1, 2};
  std::array packed{7, 8};
  int position = 4;
  expect_error(MPI_Pack(numbers.data(), 2, MPI_INT, packed.data(), 8, &position, MPI_COMM_SELF),
               MPI_ERR_TRUNCATE, "outsize is 8");
  expect_error(MPI_Unpack(packed.data(), 8, &position, numbers.data(), 2, MPI_INT, MPI_COMM_SELF),
               MPI_ERR_TRUNCATE, "insize is 8");
  expect_error(MPI_Pack(nullptr, 1, MPI_INT, packed.data(), 8, &position, MPI_COMM_SELF),
               MPI_ERR_BUFFER, "inbuf");
  EXPECT_EQ(position, 4);
  EXPECT_THAT(numbers, ElementsAre(1, 2));
  EXPECT_THAT(packed, ElementsAre(7, 8));
}

TEST(Pack, External32IsBigEndianWithShortLongs) {
  const std::array<long, 2> values{0x0102, -1};
  std::array<unsigned char, 8> packed{};
  MPI_Aint size = 0;
  MPI_Pack_external_size("external32", 2, MPI_LONG, &size);
  EXPECT_EQ(size, 8);
  MPI_Aint position = 0;
  MPI_Pack_external("external32", values.data(), 2, MPI_LONG, packed.data(), 8, &position);
  EXPECT_THAT(packed, ElementsAre(0, 0, 1, 2, 255, 255, 255, 255));
  std::array<long, 2> got{};
  position = 0;
  MPI_Unpack_external("external32", packed.data(), 8, &position, got.data(), 2, MPI_LONG);
  EXPECT_EQ(got, values);
  expect_error(MPI_Pack_external_size("xdr", 2, MPI_LONG, &size), MPI_ERR_UNSUPPORTED_DATAREP,
               "'xdr'");
}

}  // namespace

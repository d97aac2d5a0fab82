// The bindings' handle table and statuses, on an ABI whose handles are real pointers.
#include <gmock/gmock.h>

#include "mpi/handle_table.hpp"
#include "mpi/status.hpp"

namespace weft::mpi {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constinit HandleTable<int, MPI_Comm, abi::Kind::communicator> table;

TEST(PointerCodec, APredefinedHandleIsTheAddressOfAnObject) {
  table.predefine(MPI_COMM_WORLD, std::make_shared<int>(7));
  EXPECT_EQ(table.at(MPI_COMM_WORLD, "comm"), 7);
  EXPECT_TRUE(table.is_predefined(MPI_COMM_WORLD));
  EXPECT_EQ(static_cast<void*>(abi::any_handle(MPI_COMM_WORLD)), &comm_world);

  EXPECT_TRUE(table.is_null(MPI_COMM_NULL));
  EXPECT_FALSE(table.is_null(MPI_COMM_WORLD));
  EXPECT_THAT([] { return table.at(MPI_COMM_NULL, "comm"); },
              ThrowsMessage<Failure>(HasSubstr("comm is MPI_COMM_NULL")));
}

TEST(PointerCodec, AHandleThatWeftMakesLastsUntilItIsFreed) {
  const MPI_Comm handle = table.add(std::make_shared<int>(8));
  EXPECT_GT(reinterpret_cast<std::uintptr_t>(handle), UINT32_MAX);
  EXPECT_EQ(table.at(handle, "comm"), 8);
  EXPECT_FALSE(table.is_predefined(handle));
  table.remove(handle, "comm");
  EXPECT_EQ(table.find(handle), nullptr);
}

TEST(PointerCodec, AStatusHasTheHiddenFieldsOfItsAbi) {
  constexpr std::size_t bytes = std::size_t{5} << 32;
  MPI_Status status{.MPI_ERROR = 9};
  StatusOut{&status, "status"}.set({Rank{3}, Tag{4}, Bytes{bytes}, true});
  EXPECT_THAT(status, testing::FieldsAre(3, 4, 9, 1, bytes));
  EXPECT_EQ(abi::load(status).bytes, bytes);
}

}  // namespace
}  // namespace weft::mpi

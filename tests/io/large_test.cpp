// Calls that are too large for the usual tests.
#include <sys/mman.h>

#include <algorithm>

#include "io/files.hpp"
#include "support/process_status.hpp"

namespace weft::test {
namespace {

using Large = Files;

// The file has 134 million pieces.
TEST_F(Large, ACollectiveWriteOfAGibibyteAddsLittleMemory) {
  const int count = (1 << 27) / size;
  std::vector<std::int64_t> own(count);
  for (int index = 0; index < count; ++index) own[index] = std::int64_t{index} * size + rank;
  const std::size_t before = status_bytes("VmHWM");
  open(read_write | MPI_MODE_DELETE_ON_CLOSE);
  for (const char* const datarep : {"external32", "native"}) {
    set_view(MPI_Offset{8} * rank, MPI_INT64_T,
             keep(ask<MPI_Datatype>(MPI_Type_vector, count, 1, size, MPI_INT64_T)), datarep);
    EXPECT_OK(MPI_File_write_all(file, own.data(), count, MPI_INT64_T, MPI_STATUS_IGNORE));
    const std::size_t added = status_bytes("VmHWM") - before;
    EXPECT_LT(added, 64 << 20);
    RecordProperty(datarep, std::to_string(added));
  }

  set_view(0, MPI_INT64_T, MPI_INT64_T);
  EXPECT_OK(MPI_File_read_at_all(file, MPI_Offset{rank} * count, own.data(), count, MPI_INT64_T,
                                 MPI_STATUS_IGNORE));
  std::int64_t expected = std::int64_t{rank} * count;
  EXPECT_TRUE(std::ranges::all_of(own, [&](std::int64_t found) { return found == expected++; }));
}

TEST_F(Large, ACountPasses4GiB) {
  const MPI_Count count = rank == 0 ? (MPI_Count{1} << 32) + 5 : 0;
  const std::size_t room = count + 1;
  auto* const bytes = static_cast<char*>(
      ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(bytes, MAP_FAILED);
  if (rank == 0) bytes[count - 1] = 'z';
  open(read_write | MPI_MODE_DELETE_ON_CLOSE);
  EXPECT_EQ(bytes_in(ask<MPI_Status>(MPI_File_write_all_c, file, bytes, count, MPI_CHAR)), count);
  ::munmap(bytes, room);
  MPI_Barrier(comm);
  std::string last = "---";
  EXPECT_OK(MPI_File_read_at(file, (MPI_Offset{1} << 32) + 3, last.data(), 3, MPI_CHAR,
                             MPI_STATUS_IGNORE));
  EXPECT_EQ(last, std::string("\0z-", 3));
}

}  // namespace
}  // namespace weft::test

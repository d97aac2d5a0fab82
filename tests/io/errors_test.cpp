// Bad input to the calls on files, and storage that fails.
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "io/files.hpp"
#include "support/process_status.hpp"

namespace weft::test {
namespace {

using FileErrors = Files;

TEST_F(FileErrors, AFailedOpenNamesThePathAndTheCauseAndChangesNothing) {
  EXPECT_FAILS(try_open(path, MPI_MODE_RDWR), MPI_ERR_NO_SUCH_FILE,
               ("cannot open " + path + ": No such file").c_str());
  EXPECT_EQ(file, MPI_FILE_NULL);
  EXPECT_FAILS(try_open(path + "/below", read_write), MPI_ERR_NO_SUCH_FILE, "data/below");
  EXPECT_FAILS(try_open(folder, MPI_MODE_RDONLY), MPI_ERR_BAD_FILE, "Is a directory");
  EXPECT_FAILS(try_open(std::string(5000, 'x'), read_write), MPI_ERR_BAD_FILE);
  EXPECT_FAILS(MPI_File_delete(path.c_str(), MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, "delete");
  for (const int amode : {0, MPI_MODE_RDONLY | MPI_MODE_RDWR, MPI_MODE_RDONLY | MPI_MODE_CREATE,
                          read_write | MPI_MODE_SEQUENTIAL, read_write | 1 << 20}) {
    EXPECT_FAILS(try_open(path, amode), MPI_ERR_AMODE, "amode is");
  }
  if (size > 1) {
    EXPECT_FAILS(try_open(path, rank == 0 ? read_write : MPI_MODE_RDWR), MPI_ERR_NOT_SAME, "mode");
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder));

  fill("kept");
  EXPECT_FAILS(try_open(path, read_write | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS, "exists");
  EXPECT_FAILS(
      try_open(rank == size - 1 ? path + "/" : path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE),
      MPI_ERR_BAD_FILE, "data/");
  EXPECT_EQ(contents(), "kept");
}

TEST_F(FileErrors, NoPermission) {
  fill("kept");
  if (rank == 0) std::filesystem::permissions(path, std::filesystem::perms::none);
  // Root may open anything.
  const uid_t own = ::geteuid();
  if (own == 0) ::setfsuid(65534);
  EXPECT_FAILS(try_open(path, MPI_MODE_RDONLY), MPI_ERR_ACCESS, "Permission denied");
  ::setfsuid(own);
  ::prctl(PR_SET_DUMPABLE, 1);
}

TEST_F(FileErrors, TheModeLimitsAccess) {
  open(MPI_MODE_CREATE | MPI_MODE_WRONLY);
  EXPECT_FAILS(MPI_File_read_all(file, &next, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS,
               "data");
  close();
  open(MPI_MODE_RDONLY);
  EXPECT_FAILS(MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY,
               "data");
  EXPECT_FAILS(MPI_File_set_size(file, 0), MPI_ERR_READ_ONLY);
  EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_position, file), 0);
  EXPECT_FAILS(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE, "MPI_FILE_NULL");
}

TEST_F(FileErrors, ABadViewOnOneRankFailsOnAllAndKeepsTheOldOne) {
  open();
  set_view(4, MPI_INT, MPI_INT);
  const auto blocks = [&](int first, int second) {
    const std::array places{first, second};
    return keep(ask<MPI_Datatype>(MPI_Type_create_indexed_block, 2, 2, places.data(), MPI_INT));
  };
  const auto set_on_last = [&](MPI_Datatype filetype, const char* datarep = "native") {
    return MPI_File_set_view(file, 0, MPI_INT, rank == size - 1 ? filetype : MPI_INT, datarep,
                             MPI_INFO_NULL);
  };
  EXPECT_FAILS(set_on_last(blocks(-1, 4)), MPI_ERR_IO, "filetype has a negative displacement");
  EXPECT_FAILS(set_on_last(blocks(4, 0)), MPI_ERR_IO, "the displacements of filetype decrease");
  EXPECT_FAILS(set_on_last(blocks(0, 1)), MPI_ERR_IO, "filetype overlaps itself");
  EXPECT_FAILS(set_on_last(MPI_SHORT), rank == size - 1 ? MPI_ERR_TYPE : MPI_ERR_IO, "etypes of 4");
  EXPECT_FAILS(set_on_last(MPI_INT, "martian"), MPI_ERR_UNSUPPORTED_DATAREP, "martian");
  EXPECT_FAILS(MPI_File_set_view(file, -5, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
  if (size > 1) {
    EXPECT_FAILS(set_on_last(MPI_INT, rank == 0 ? "native" : "external32"), MPI_ERR_NOT_SAME);
    EXPECT_FAILS(MPI_File_set_size(file, rank), MPI_ERR_NOT_SAME, "the size");
  }
  EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_byte_offset, file, 1), 8);

  EXPECT_FAILS(MPI_File_write(file, "ab", 2, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_TYPE, "etypes");
  set_view(0, MPI_INT, resized(MPI_INT, MPI_Aint{1} << 40));
  EXPECT_FAILS(MPI_File_write_at(file, 1 << 24, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG,
               "outside any file");
  set_view(0, MPI_INT, keep(ask<MPI_Datatype>(MPI_Type_contiguous, 0, MPI_INT)));
  EXPECT_FAILS(MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, "is empty");
  EXPECT_EQ(contents(), "");
}

TEST_F(FileErrors, ARankWithBadArgumentsHangsNoOther) {
  open();
  const char own = letter();
  const int count = rank == 0 ? -1 : 1;
  const int expected = rank == 0 ? MPI_ERR_COUNT : MPI_SUCCESS;
  EXPECT_FAILS(MPI_File_write_ordered(file, &own, count, MPI_CHAR, MPI_STATUS_IGNORE), expected);
  MPI_Request request = MPI_REQUEST_NULL;
  EXPECT_FAILS(
      MPI_File_iwrite_at_all(file, size - 2 + rank * count, &own, count, MPI_CHAR, &request),
      size == 1 ? MPI_ERR_ARG : expected);
  EXPECT_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT_EQ(contents(), letters(1).substr(1) + letters(1).substr(1));
}

TEST_F(FileErrors, OnlyOneSplitCollectiveIsOpen) {
  open();
  EXPECT_FAILS(MPI_File_read_all_end(file, nullptr, MPI_STATUS_IGNORE), MPI_ERR_IO, "has begun");
  EXPECT_OK(MPI_File_write_all_begin(file, "x", 1, MPI_CHAR));
  EXPECT_FAILS(MPI_File_write_all_begin(file, "y", 1, MPI_CHAR), MPI_ERR_IO, "not ended");
  EXPECT_OK(MPI_File_write_all_end(file, "x", MPI_STATUS_IGNORE));
  EXPECT_EQ(contents(), "x");
}

TEST_F(FileErrors, AnAggregatorsFailureReachesEveryRank) {
  fill(std::string(100'000, 'x'));
  open(read_write, {{"cb_nodes", "1"}, {"cb_buffer_size", "1000"}, {"romio_cb_read", "enable"}});
  interleave(2);
  std::string own(5000, letter());
  faults.write_error = rank == 0 ? EDQUOT : 0;
  faults.read_error = rank == 0 ? EIO : 0;
  EXPECT_FAILS(MPI_File_write_all(file, own.data(), 5000, MPI_CHAR, MPI_STATUS_IGNORE),
               MPI_ERR_QUOTA, ("cannot write " + path + ": Disk quota exceeded").c_str());
  auto request = ask<MPI_Request>(MPI_File_iread_all, file, own.data(), 5000, MPI_CHAR);
  EXPECT_FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_IO, "Input/output error");

  faults.reset();
  own.assign(5000, letter());
  EXPECT_OK(MPI_File_write_at_all(file, 0, own.data(), 5000, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_THAT(contents(), testing::StartsWith(letters(2, 2500) + "x"));
}

TEST_F(FileErrors, OneThatShowsOnlyAtSyncOrCloseReachesEveryRank) {
  const auto write_then_fail = [&](std::atomic<int>& call) {
    faults.reset();
    if (file == MPI_FILE_NULL) open();
    EXPECT_OK(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    call = rank == size - 1 ? ENOSPC : 0;
  };
  write_then_fail(faults.sync_error);
  EXPECT_FAILS(MPI_File_sync(file), MPI_ERR_NO_SPACE, "cannot sync");
  write_then_fail(faults.sync_error);
  EXPECT_FAILS(MPI_File_close(&file), MPI_ERR_NO_SPACE, "cannot sync");
  write_then_fail(faults.close_error);
  EXPECT_FAILS(MPI_File_close(&file), MPI_ERR_NO_SPACE, "cannot close");
  EXPECT_EQ(file, MPI_FILE_NULL);
}

TEST_F(FileErrors, OneOfAFreedRequestComesWithTheNextSync) {
  open();
  faults.write_error = ENOSPC;
  for (const bool has_ended_first : {false, true}) {
    faults.is_stuck = !has_ended_first;
    auto request = ask<MPI_Request>(MPI_File_iwrite, file, "x", 1, MPI_CHAR);
    for (int has_ended = 0; has_ended_first && has_ended == 0;) {
      if (MPI_Request_get_status(request, &has_ended, MPI_STATUS_IGNORE) != MPI_SUCCESS) break;
    }
    EXPECT_OK(MPI_Request_free(&request));
    faults.is_stuck = false;
    EXPECT_FAILS(MPI_File_sync(file), MPI_ERR_NO_SPACE, "cannot write");
  }
  EXPECT_FAILS(MPI_File_seek_shared(file, -1, MPI_SEEK_SET), MPI_ERR_ARG, "offset is -1");
}

TEST_F(FileErrors, AnAggregatorWithNoMemoryFailsEveryRank) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer ends the process when memory is refused";
#endif
  if (size == 1) GTEST_SKIP() << "a rank alone needs no aggregator";
  open(read_write, {{"cb_nodes", "1"}, {"cb_buffer_size", "1073741824"}});
  set_view(rank, MPI_BYTE, resized(MPI_BYTE, 1 << 30));
  rlimit before{};
  ::getrlimit(RLIMIT_AS, &before);
  const rlimit tight{status_bytes("VmSize") + (500 << 20), before.rlim_max};
  ::setrlimit(RLIMIT_AS, &tight);
  const int code = MPI_File_write_all(file, "ab", 2, MPI_CHAR, MPI_STATUS_IGNORE);
  ::setrlimit(RLIMIT_AS, &before);
  EXPECT_FAILS(code, MPI_ERR_NO_MEM, "out of memory");
}

std::vector<MPI_File> handled;
void note_file(MPI_File* file, int* /*code*/, ...) { handled.push_back(*file); }

TEST_F(FileErrors, ANewFileInheritsTheHandlerOfTheNullFile) {
  EXPECT_EQ(ask<MPI_Errhandler>(MPI_File_get_errhandler, MPI_FILE_NULL), MPI_ERRORS_RETURN);
  auto handler = ask<MPI_Errhandler>(MPI_File_create_errhandler, note_file);
  EXPECT_FAILS(MPI_Comm_set_errhandler(comm, handler), MPI_ERR_ERRHANDLER);
  EXPECT_OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
  EXPECT_OK(MPI_Errhandler_free(&handler));
  EXPECT_FAILS(try_open(path, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
  open();
  EXPECT_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
  faults.write_error = EIO;
  auto request = ask<MPI_Request>(MPI_File_iwrite, file, "x", 1, MPI_CHAR);
  EXPECT_FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_IO);
  EXPECT_THAT(std::exchange(handled, {}), testing::ElementsAre(MPI_FILE_NULL, file));
  EXPECT_EQ(MPI_File_fromint(MPI_File_toint(file)), file);
}

// small_disks.sh mounts these.
class SmallDisks : public Files {
  void SetUp() override {
    const char* const mounted = std::getenv("SMALL_DISKS");
    if (mounted == nullptr) GTEST_SKIP() << "small_disks.sh runs these";
    disks = mounted;
  }

 protected:
  std::string disks;
};

TEST_F(SmallDisks, AFullOneFailsEveryRankThatWritesAndKeepsWhatItHad) {
  path = disks + "/small/data";
  fill("kept");
  open(MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  const std::string own(2 << 20, letter());
  for (const int run : {8, 2 << 20}) {
    interleave(run);
    EXPECT_FAILS(MPI_File_write_at_all(file, run, own.data(), 2 << 20, MPI_CHAR, MPI_STATUS_IGNORE),
                 MPI_ERR_NO_SPACE, "small/data: No space left on device");
    EXPECT_OK(MPI_File_set_size(file, 4));
  }
  EXPECT_FAILS(MPI_File_preallocate(file, 2 << 20), MPI_ERR_NO_SPACE, "cannot preallocate");
  EXPECT_EQ(contents(), "kept");
}

TEST_F(SmallDisks, AReadOnlyOne) {
  EXPECT_FAILS(try_open(disks + "/read_only/data", read_write), MPI_ERR_READ_ONLY, "Read-only");
}

}  // namespace
}  // namespace weft::test

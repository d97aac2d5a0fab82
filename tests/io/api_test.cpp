// weft::File.
#include <cerrno>

#include "api/fixture.hpp"
#include "io/files.hpp"

namespace weft::test {
namespace {

class CxxFiles : public Files {
 protected:
  Job job;
  const Communicator world = job.world().duplicate();
  /// This rank's two columns of an array with three rows.
  const Layout<char> columns =
      subarray<char>({{3, 0, 3}, {2 * std::size_t(size), 2 * std::size_t(rank), 2}});
};

TEST_F(CxxFiles, LayoutsApplyInMemoryAndInTheFile) {
  fill("what was here before is longer than all that follows, for any number of ranks");
  const File made{world, path, FileMode::overwrite};
  const std::string own(12, letter());
  made.write_all(strided<char>({.count = 6, .stride = 2}).of(own), {columns, 1});
  if (rank == 0) made.write('#', 0);
  EXPECT_EQ(contents(), "#" + letters(2, 3));
  EXPECT_EQ(made.size(), 1 + 6 * size);

  std::string found(6, '-');
  EXPECT_EQ(made.iread_all(found, {columns, 1}).wait().bytes, 6);
  EXPECT_EQ(found, own.substr(6));
  found = "--";
  EXPECT_EQ(made.read(found, indexed<char>({2 * std::size_t(rank) + 1, 0})), 2);
  EXPECT_EQ(found, std::string({letter(), '#'}));
}

TEST_F(CxxFiles, AReadCountsTheValuesBeforeTheEnd) {
  File made{world, path, FileMode::create};
  made.iwrite(rank, sizeof rank * rank).wait();
  made.sync();
  Ints found(size + 2, -1);
  EXPECT_EQ(made.read_all(found, 0), size);
  found.resize(size);
  EXPECT_EQ(found, count_from(0, size));
  made.resize(sizeof rank);
  EXPECT_EQ(made.read(found, 0), 1);
}

TEST_F(CxxFiles, ErrorsNameTheCallThePathAndTheCause) {
  EXPECT_ERROR(no_such_file, "cannot open " + path, File(world, path, FileMode::update));
  fill("kept");
  EXPECT_ERROR(file_exists, "weft::File on rank", File(world, path, FileMode::create));
  EXPECT_ERROR(read_only, "weft::File::write on", File(world, path, FileMode::read).write(rank, 0));
  EXPECT_ERROR(bad_file, "data/",
               File(world, rank == size - 1 ? path + "/" : path, FileMode::overwrite));
  File opened{world, path, FileMode::update};
  EXPECT_ERROR(count, "the data has 4 bytes, but the layout selects 6",
               opened.write_all(rank, columns));
  EXPECT_ERROR(argument, "outside any file", opened.write(rank, UINT64_MAX));
  EXPECT_EQ(contents(), "kept");

  opened.write('K', 0);
  faults.sync_error = EIO;
  EXPECT_ERROR(io, "cannot sync", opened.close());
  EXPECT_ERROR(argument, "the file is closed", opened.size());
}

}  // namespace
}  // namespace weft::test

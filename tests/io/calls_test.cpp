// What each call on a file means, where nothing goes wrong.
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>
#include <thread>

#include "io/files.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

using testing::Each;

std::string hint_of(MPI_File file, const char* key) {
  auto info = ask<MPI_Info>(MPI_File_get_info, file);
  std::array<char, MPI_MAX_INFO_VAL> value{};
  ask(MPI_Info_get, info, key, MPI_MAX_INFO_VAL - 1, value.data());
  MPI_Info_free(&info);
  return value.data();
}

MPI_Offset position_in(MPI_File file) { return ask<MPI_Offset>(MPI_File_get_position, file); }

TEST_F(Files, PointersCountEtypesOfTheView) {
  fill(std::string(100, 'x'));
  open();
  // Two of every five ints, from byte 8: those at 8, 12, 28, 32, ..., 88 and 92.
  set_view(8, MPI_INT, resized(keep(ask<MPI_Datatype>(MPI_Type_contiguous, 2, MPI_INT)), 20));
  EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_byte_offset, file, 3), 32);
  EXPECT_OK(MPI_File_seek(file, -1, MPI_SEEK_END));
  EXPECT_EQ(position_in(file), 9);
  EXPECT_OK(MPI_File_seek(file, -2, MPI_SEEK_CUR));
  std::array<int, 5> found{};
  EXPECT_EQ(bytes_in(ask<MPI_Status>(MPI_File_read, file, found.data(), 5, MPI_INT)), 12);
  EXPECT_EQ(position_in(file), 12);
  EXPECT_FAILS(MPI_File_seek(file, -13, MPI_SEEK_CUR), MPI_ERR_ARG, "offset is -1");

  EXPECT_OK(MPI_File_seek_shared(file, -3, MPI_SEEK_END));
  EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_position_shared, file), 7);
  set_view(0, MPI_BYTE, MPI_BYTE);
  EXPECT_EQ(position_in(file), 0);
  EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_position_shared, file), 0);
}

TEST_F(Files, AppendingStartsBothPointersAtTheEnd) {
  fill("start");
  open(MPI_MODE_WRONLY | MPI_MODE_APPEND);
  EXPECT_EQ(position_in(file), 5);
  const char own = letter();
  EXPECT_OK(MPI_File_write_ordered(file, &own, 1, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(contents(), "start" + letters(1));
}

TEST_F(Files, TheSharedPointerGivesEachWriteItsOwnPlaceAndLeavesNoFile) {
  open();
  const std::string record(5, letter());
  for (int turn = 0; turn < 50; ++turn) {
    EXPECT_OK(MPI_File_write_shared(file, record.data(), 5, MPI_CHAR, MPI_STATUS_IGNORE));
  }
  std::string found = contents();
  for (std::size_t at = 0; at < found.size(); at += 5) {
    EXPECT_EQ(found.substr(at, 5), std::string(5, found[at]));
  }
  std::ranges::sort(found);
  EXPECT_EQ(found, letters(250));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder}, {}), 1);
}

TEST_F(Files, TheSharedPointerMovesWhileRankZeroIsAway) {
  Absence& absence = Absence::of_world();
  open();
  if (rank != 0) {
    EXPECT_OK(MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
  }
  absence.meet();
  EXPECT_EQ(contents(), std::string(size - 1, 'x'));
}

TEST_F(Files, ASequentialFileHasOnlyItsSharedPointer) {
  open(MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
  EXPECT_OK(MPI_File_write_ordered(file, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE));
  set_view(MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT);
  MPI_Offset disp = 0;
  MPI_Datatype etype{};
  MPI_Datatype filetype{};
  std::array<char, MPI_MAX_DATAREP_STRING> datarep{};
  EXPECT_OK(MPI_File_get_view(file, &disp, &etype, &filetype, datarep.data()));
  EXPECT_EQ(disp, 3 * size);
  EXPECT_EQ(filetype, MPI_INT);
  EXPECT_STREQ(datarep.data(), "native");
  EXPECT_FAILS(MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE),
               MPI_ERR_UNSUPPORTED_OPERATION, "MPI_MODE_SEQUENTIAL");
  EXPECT_FAILS(MPI_File_seek_shared(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
}

TEST_F(Files, ResizingAndPreallocatingKeepWhatIsThere) {
  for (const int error : {0, EOPNOTSUPP}) {
    fill("abcdef");
    open();
    faults.allocate_error = error;
    EXPECT_OK(MPI_File_set_size(file, 4));
    EXPECT_OK(MPI_File_preallocate(file, 2));
    EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_size, file), 4);
    EXPECT_OK(MPI_File_preallocate(file, 9));
    EXPECT_EQ(contents(), std::string("abcd\0\0\0\0\0", 9));
    close();
  }
}

TEST_F(Files, OneThatIsDeletedOnCloseGoesEvenAfterAChangeOfFolder) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder);
  EXPECT_OK(
      try_open("ufs:at 12:30", read_write | MPI_MODE_DELETE_ON_CLOSE, {{"file_perm", "600"}}));
  std::filesystem::current_path(before);
  struct stat facts{};
  EXPECT_EQ(::stat((folder + "/at 12:30").c_str(), &facts), 0);
  EXPECT_EQ(facts.st_mode & 0777, 0600);
  close();
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(Files, ClosingSyncsOnlyWhatWasWritten) {
  open();
  if (rank == 0) {
    EXPECT_OK(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
  }
  close();
  EXPECT_EQ(faults.syncs, rank == 0 ? 1 : 0);
}

TEST_F(Files, HintsSetWhoWritesAndInWhatPieces) {
  open(read_write, {{"cb_nodes", "1"},
                    {"cb_buffer_size", rank == 0 ? "2500" : "9"},
                    {"striping_unit", "1000"},
                    {"romio_cb_write", "enable"},
                    {"romio_cb_read", "nonsense"},
                    {"unheard_of", "1"}});
  EXPECT_EQ(hint_of(file, "cb_buffer_size"), "2500");
  EXPECT_EQ(hint_of(file, "romio_cb_read"), "automatic");
  EXPECT_EQ(hint_of(file, "unheard_of"), "");
  EXPECT_EQ(hint_of(file, "filename"), path);
  interleave(10);
  const std::string own(4000, letter());
  EXPECT_OK(MPI_File_write_all(file, own.data(), 4000, MPI_CHAR, MPI_STATUS_IGNORE));
  // Domains of two stripes.
  if (size > 1) {
    EXPECT_EQ(faults.writes, rank == 0 ? 2 * size : 0);
  }
  EXPECT_EQ(contents(), letters(10, 400));

  auto info = ask<MPI_Info>(MPI_File_get_info, file);
  MPI_Info_set(info, "romio_cb_write", "disable");
  EXPECT_OK(MPI_File_set_info(file, info));
  MPI_Info_free(&info);
  faults.reset();
  EXPECT_OK(MPI_File_write_all(file, own.data(), 4000, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(faults.writes, size > 1 ? 400 : 1);
}

TEST_F(Files, LongRunsGoStraightToTheFileAndNoWriteReads) {
  open();
  interleave(1 << 20);
  const std::string own(1 << 20, letter());
  EXPECT_OK(MPI_File_write_all(file, own.data(), 1 << 20, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(faults.writes, 1);
  set_view(MPI_Offset{2} * rank, MPI_BYTE, resized(MPI_BYTE, MPI_Aint{2} * size));
  EXPECT_OK(MPI_File_write_all(file, own.data(), 100, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_OK(MPI_File_write(file, own.data(), 100, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(faults.reads, 0);
}

TEST_F(Files, ASparseViewCostsOnlyItsPiecesAndOffsetsPass4GiB) {
  constexpr MPI_Aint apart = MPI_Aint{1} << 38;
  open(read_write | MPI_MODE_DELETE_ON_CLOSE, {{"cb_buffer_size", "64"}});
  set_view(rank, MPI_BYTE, resized(MPI_BYTE, apart));
  const std::string own(4, letter());
  EXPECT_OK(MPI_File_write_all(file, own.data(), 4, MPI_CHAR, MPI_STATUS_IGNORE));
  MPI_Barrier(comm);
  EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_size, file), 3 * apart + size);
  set_view(0, MPI_BYTE, MPI_BYTE);
  std::string found(size, '-');
  EXPECT_OK(MPI_File_read_at_all(file, 2 * apart, found.data(), size, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(found, letters(1));
}

TEST_F(Files, ACollectiveReadSeesWhatALateRankWroteBeforeIt) {
  open(read_write, {{"romio_cb_read", "enable"}, {"cb_nodes", "1000"}});
  EXPECT_EQ(hint_of(file, "cb_nodes"), std::to_string(size));
  if (rank == size - 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
    EXPECT_OK(MPI_File_write(file, "late", 4, MPI_CHAR, MPI_STATUS_IGNORE));
  }
  std::string found(6, '-');
  EXPECT_OK(MPI_File_read_at_all(file, 0, found.data(), 6, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(found, "late--");
}

TEST_F(Files, AReadViewMayOverlapItself) {
  fill("abcdefgh");
  open(MPI_MODE_RDONLY, {{"romio_cb_read", "enable"}});
  set_view(0, MPI_BYTE, resized(keep(ask<MPI_Datatype>(MPI_Type_contiguous, 3, MPI_BYTE)), 1));
  std::string found(9, '-');
  EXPECT_OK(MPI_File_read_all(file, found.data(), 9, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(found, "abcbcdcde");
}

TEST_F(Files, InAtomicModeNoReadSeesPartsOfTwoWrites) {
  for (const int lock_error : {0, ENOSYS}) {
    faults.lock_error = lock_error;
    fill(std::string(400, 'x'));
    open();
    EXPECT_OK(MPI_File_set_atomicity(file, 1));
    EXPECT_EQ(ask(MPI_File_get_atomicity, file), 1);
    set_view(0, MPI_BYTE, resized(MPI_BYTE, 2));
    const std::string own(200, letter());
    for (int turn = 0; turn < 30; ++turn) {
      std::string found(200, '-');
      EXPECT_OK(MPI_File_write_at(file, 0, own.data(), 200, MPI_CHAR, MPI_STATUS_IGNORE));
      EXPECT_OK(MPI_File_read_at(file, 0, found.data(), 200, MPI_CHAR, MPI_STATUS_IGNORE));
      EXPECT_THAT(found, Each(found[0]));
    }
    close();
  }
}

class Nfs : public Files {
 protected:
  void write_and_read() {
    EXPECT_OK(try_open("nfs:" + path, read_write));
    interleave(3);
    std::string own(300, letter());
    EXPECT_OK(MPI_File_write_all(file, own.data(), 150, MPI_CHAR, MPI_STATUS_IGNORE));
    EXPECT_OK(MPI_File_write(file, own.data(), 150, MPI_CHAR, MPI_STATUS_IGNORE));
    EXPECT_OK(MPI_File_sync(file));
    EXPECT_EQ(ask<MPI_Offset>(MPI_File_get_size, file), 300 * size);
    own.assign(300, '-');
    EXPECT_OK(MPI_File_read_at_all(file, 0, own.data(), 150, MPI_CHAR, MPI_STATUS_IGNORE));
    EXPECT_OK(MPI_File_read_at(file, 150, &own[150], 150, MPI_CHAR, MPI_STATUS_IGNORE));
    EXPECT_THAT(own, Each(letter()));
    EXPECT_EQ(contents(), letters(3, 100));
  }

  const bool is_first_node = is_on_first_node();
  const bool has_several_nodes = total(is_first_node) < size;
};

TEST_F(Nfs, AcrossNodesEachAccessIsUnderALock) {
  write_and_read();
  EXPECT_GT(faults.writes, 0);
  EXPECT_EQ(faults.unlocked, has_several_nodes ? 0 : faults.reads + faults.writes);
}

TEST_F(Nfs, ARankAloneLocksTooUnlessItsOpenIsUnique) {
  for (const int unique : {0, int{MPI_MODE_UNIQUE_OPEN}}) {
    faults.reset();
    file = ask<MPI_File>(MPI_File_open, MPI_COMM_SELF, ("nfs:" + path).c_str(), read_write | unique,
                         MPI_INFO_NULL);
    EXPECT_OK(MPI_File_write_at(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    EXPECT_EQ(faults.unlocked, has_several_nodes && unique == 0 ? 0 : 1);
    close();
  }
}

TEST_F(Nfs, WhereLocksFailOneNodeDoesAllTheIo) {
  for (const bool is_refused : {true, false}) {
    faults.reset();
    faults.lock_error = is_refused ? ENOLCK : 0;
    faults.has_local_locks = !is_refused;
    write_and_read();
    EXPECT_EQ(faults.reads + faults.writes != 0, is_first_node);
    faults.write_error = EDQUOT;
    MPI_Barrier(comm);
    EXPECT_FAILS(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_QUOTA, "data");
    close();
  }
}

using Background = Files;

TEST_F(Background, ACollectiveWriteEndsWhileNoRankCalls) {
  Absence& absence = Absence::of_world();
  open();
  interleave(8);
  const std::string own(800'000, letter());
  absence.be_late();
  EXPECT_OK(MPI_File_write_all_begin(file, own.data(), 800'000, MPI_CHAR));
  EXPECT_TRUE(eventually([&] { return std::filesystem::file_size(path) == own.size() * size; }));
  absence.meet();
  EXPECT_EQ(bytes_in(ask<MPI_Status>(MPI_File_write_all_end, file, own.data())), 800'000);
  EXPECT_TRUE(contents() == letters(8, 100'000));
}

TEST_F(Background, StuckStorageHoldsUpNoMessage) {
  open();
  faults.is_stuck = true;
  const char own = letter();
  auto request = ask<MPI_Request>(MPI_File_iwrite_at, file, rank, &own, 1, MPI_CHAR);
  EXPECT_TRUE(eventually([] { return faults.writes == 1; }));
  std::vector<int> many(1 << 18, 1);
  auto sum =
      ask<MPI_Request>(MPI_Iallreduce, MPI_IN_PLACE, many.data(), 1 << 18, MPI_INT, MPI_SUM, comm);
  EXPECT_OK(MPI_Wait(&sum, MPI_STATUS_IGNORE));
  EXPECT_EQ(many.back(), size);
  int has_ended = 1;
  EXPECT_OK(MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE));
  EXPECT_EQ(has_ended, 0);
  // Closing sees a freed request to its end.
  EXPECT_OK(MPI_Request_free(&request));
  faults.is_stuck = false;
  close();
  EXPECT_EQ(contents(), letters(1));
}

TEST_F(Background, NothingWaitsBehindACollectiveThatOtherRanksHaveNotBegun) {
  open();
  MPI_File other =
      ask<MPI_File>(MPI_File_open, comm, (path + "2").c_str(), read_write, MPI_INFO_NULL);
  const char own = letter();
  const auto write_to = [&](MPI_File to) {
    return ask<MPI_Request>(MPI_File_iwrite_at_all, to, rank, &own, 1, MPI_CHAR);
  };
  std::array<MPI_Request, 2> requests{};
  if (rank != 0) MPI_Barrier(comm);
  requests[0] = write_to(rank == 0 ? file : other);
  if (rank == 0) {
    auto alone = ask<MPI_Request>(MPI_File_iwrite_at, file, size, "!", 1, MPI_CHAR);
    EXPECT_OK(MPI_Wait(&alone, MPI_STATUS_IGNORE));
    MPI_Barrier(comm);
  }
  requests[1] = write_to(rank == 0 ? other : file);
  EXPECT_OK(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE));
  EXPECT_OK(MPI_File_close(&other));
  EXPECT_EQ(contents(), letters(1) + "!");
}

using Representations = Files;

TEST_F(Representations, External32ScalesOnlyDistancesThatWereGivenInItems) {
  open();
  set_view(0, MPI_BYTE, MPI_BYTE, "external32");
  const auto extent = [&](MPI_Datatype type) {
    return ask<MPI_Aint>(MPI_File_get_type_extent, file, type);
  };
  const std::array<MPI_Count, 2> lengths{1, 2};
  const std::array<MPI_Count, 2> places{0, 40};
  const std::array<MPI_Datatype, 2> types{MPI_LONG, MPI_CHAR};
  const std::array cyclic{12, int{MPI_DISTRIBUTE_CYCLIC}, 2, 3};
  EXPECT_EQ(extent(MPI_LONG), 4);
  EXPECT_EQ(extent(keep(ask<MPI_Datatype>(MPI_Type_vector, 3, 1, 5, MPI_LONG))), 44);
  EXPECT_EQ(extent(keep(ask<MPI_Datatype>(MPI_Type_create_hvector, 3, 1, 16, MPI_LONG))), 36);
  EXPECT_EQ(extent(keep(
                ask<MPI_Datatype>(MPI_Type_indexed_c, 2, lengths.data(), places.data(), MPI_LONG))),
            168);
  EXPECT_EQ(extent(keep(ask<MPI_Datatype>(MPI_Type_create_hindexed_block_c, 2, 3, places.data(),
                                          MPI_LONG))),
            52);
  EXPECT_EQ(extent(keep(ask<MPI_Datatype>(MPI_Type_create_struct_c, 2, lengths.data(),
                                          places.data(), types.data()))),
            42);
  const MPI_Datatype dealt =
      keep(ask<MPI_Datatype>(MPI_Type_create_darray, 3, 1, 1, cyclic.data(), &cyclic[1], &cyclic[2],
                             &cyclic[3], MPI_ORDER_C, MPI_LONG));
  EXPECT_EQ(extent(keep(ask<MPI_Datatype>(MPI_Type_dup, dealt))), 48);

  set_view(0, MPI_LONG, dealt, "external32");
  const std::array<long, 4> values{1, 2, 3, -2};
  EXPECT_OK(MPI_File_write_all(file, values.data(), 4, MPI_LONG, MPI_STATUS_IGNORE));
  EXPECT_EQ(position_in(file), 4);
  const std::string found = contents();
  EXPECT_EQ(found.substr(8, 8), std::string("\0\0\0\1\0\0\0\2", 8));
  EXPECT_EQ(found.substr(32), std::string("\0\0\0\3\xff\xff\xff\xfe", 8));
}

// Doubles are stored as floats, and negative ones not at all.
int narrow(void* user, MPI_Datatype /*type*/, int count, void* in_file, MPI_Offset position,
           void* /*state*/) {
  const double* const values = static_cast<double*>(user) + position;
  std::copy_n(values, count, static_cast<float*>(in_file));
  return *std::min_element(values, values + count) < 0 ? MPI_ERR_OTHER : MPI_SUCCESS;
}
int widen(void* user, MPI_Datatype /*type*/, int count, void* in_file, MPI_Offset position,
          void* /*state*/) {
  std::copy_n(static_cast<float*>(in_file), count, static_cast<double*>(user) + position);
  return MPI_SUCCESS;
}
int size_of_float(MPI_Datatype /*type*/, MPI_Aint* extent, void* /*state*/) {
  *extent = sizeof(float);
  return MPI_SUCCESS;
}

TEST_F(Representations, AProgramsOwnConvertsInPieces) {
  EXPECT_OK(MPI_Register_datarep("floats", widen, narrow, size_of_float, nullptr));
  EXPECT_FAILS(MPI_Register_datarep("floats", widen, narrow, size_of_float, nullptr),
               MPI_ERR_DUP_DATAREP, "floats");
  open(read_write | MPI_MODE_DELETE_ON_CLOSE);
  set_view(0, MPI_DOUBLE, MPI_DOUBLE, "floats");
  // The last rank has several pieces, and the others one.
  const int count = rank == size - 1 ? 1'100'000 : 10;
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 10 * rank);
  const MPI_Datatype whole = keep(ask<MPI_Datatype>(MPI_Type_contiguous, count, MPI_DOUBLE));
  EXPECT_OK(MPI_File_write_ordered(file, values.data(), 1, whole, MPI_STATUS_IGNORE));
  const std::string found = contents();
  float last = 0;
  std::memcpy(&last, &found[found.size() - sizeof last], sizeof last);
  EXPECT_EQ(found.size(), 4 * (10 * size + 1'099'990));
  EXPECT_EQ(last, 10 * size + 1'099'989);

  std::vector<double> again(count);
  auto request = ask<MPI_Request>(MPI_File_iread_at_all, file, 10 * rank, again.data(), 1, whole);
  EXPECT_EQ(bytes_in(ask<MPI_Status>(MPI_Wait, &request)), 8 * count);
  EXPECT_TRUE(again == values);

  values[0] = rank == 0 ? -1 : 1;
  EXPECT_FAILS(MPI_File_write_at_all(file, MPI_Offset{10} * rank, values.data(), 1, whole,
                                     MPI_STATUS_IGNORE),
               rank == 0 ? MPI_ERR_CONVERSION : MPI_SUCCESS);
}

}  // namespace
}  // namespace weft::test

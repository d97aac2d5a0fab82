// Making windows, and their memory, attributes, names, hints and error handlers.
#include <cstdint>

#include "mpi/windows.hpp"
#include "support/placement.hpp"

// What MPICH's Fortran and C++ bindings call. A flavour of 1 is an address-sized integer.
extern "C" {
int MPII_Win_set_attr(MPI_Win win, int keyval, void* value, int flavour);
int MPII_Win_get_attr(MPI_Win win, int keyval, void* value, int* flag, int flavour);
int MPIX_Win_create_errhandler_x(void (*function)(MPI_Win, int, void*), void (*destructor)(void*),
                                 void* extra_state, MPI_Errhandler* errhandler);
}

namespace weft::test {
namespace {

using testing::ElementsAre;

WINDOW_SUITE(WindowObjects);
using WindowMemory = Bindings;

template <class Value>
Value attribute_of(MPI_Win win, int keyval) {
  Value value{};
  EXPECT_EQ(ask(MPI_Win_get_attr, win, keyval, static_cast<void*>(&value)), 1);
  return value;
}

MPI_Info info_with(const char* key, const char* value) {
  const auto info = ask<MPI_Info>(MPI_Info_create);
  MPI_Info_set(info, key, value);
  return info;
}

std::string hint_of(MPI_Win win, const char* key) {
  auto info = ask<MPI_Info>(MPI_Win_get_info, win);
  std::array<char, 64> value{};
  ask(MPI_Info_get, info, key, 63, value.data());
  MPI_Info_free(&info);
  return value.data();
}

TEST_P(WindowObjects, PredefinedAttributesDescribeIt) {
  const bool is_dynamic = GetParam() == WindowKind::dynamic;
  constexpr std::array flavors{MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_CREATE,
                               MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                               MPI_WIN_FLAVOR_DYNAMIC};
  EXPECT_EQ(attribute_of<void*>(win, MPI_WIN_BASE), is_dynamic ? MPI_BOTTOM : own.data());
  EXPECT_EQ(*attribute_of<MPI_Aint*>(win, MPI_WIN_SIZE), is_dynamic ? 0 : bytes);
  EXPECT_EQ(*attribute_of<int*>(win, MPI_WIN_DISP_UNIT), is_dynamic ? 1 : 4);
  EXPECT_EQ(*attribute_of<int*>(win, MPI_WIN_CREATE_FLAVOR), flavors[int(GetParam())]);
  EXPECT_EQ(*attribute_of<int*>(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
  EXPECT_FAILS(MPI_Win_set_attr(win, MPI_WIN_SIZE, nullptr), MPI_ERR_KEYVAL, "predefined");

  MPI_Aint in_fortran = -1;
  int is_set = 0;
  EXPECT_OK(MPII_Win_get_attr(win, MPI_WIN_SIZE + 1, &in_fortran, &is_set, 1));
  EXPECT_EQ(in_fortran, is_dynamic ? 0 : bytes);
}

TEST_F(WindowMemory, AWindowHasAttributesANameAndHints) {
  MPI_Info info = info_with("accumulate_ordering", "none");
  MPI_Info_set(info, "no_locks", "perhaps");
  auto win = ask<MPI_Win>(MPI_Win_create_c, nullptr, 0, 1, info, comm);
  EXPECT_EQ(hint_of(win, "accumulate_ordering"), "none");
  EXPECT_EQ(hint_of(win, "no_locks"), "false");
  MPI_Info_set(info, "no_locks", "true");
  MPI_Win_set_info(win, info);
  EXPECT_EQ(hint_of(win, "no_locks"), "true");
  MPI_Info_free(&info);

  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  MPI_Win_set_name(win, "halo");
  EXPECT_EQ(ask(MPI_Win_get_name, win, name.data()), 4);
  EXPECT_STREQ(name.data(), "halo");

  int deletions = 0;
  int keyval = 0;
  const auto count = [](MPI_Win, int, void*, void* state) {
    return ++*static_cast<int*>(state), 0;
  };
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count, &keyval, &deletions);
  MPI_Win_set_attr(win, keyval, &rank);
  EXPECT_EQ(attribute_of<int*>(win, keyval), &rank);
  MPI_Win_delete_attr(win, keyval);
  MPII_Win_set_attr(win, keyval, reinterpret_cast<void*>(77), 1);
  EXPECT_EQ(*attribute_of<MPI_Aint*>(win, keyval), 77);
  EXPECT_FAILS(MPI_Comm_set_attr(comm, keyval, nullptr), MPI_ERR_KEYVAL);
  MPI_Win_free_keyval(&keyval);

  const MPI_Win freed = win;
  EXPECT_OK(MPI_Win_free(&win));
  EXPECT_EQ(deletions, 2);
  EXPECT_EQ(win, MPI_WIN_NULL);
  EXPECT_FAILS(MPI_Win_fence(0, freed), MPI_ERR_WIN, "freed");
}

std::vector<int> heard;

void hear(MPI_Win* win, int* code, ...) { heard = {*win, ask(MPI_Error_class, *code)}; }

TEST_F(WindowMemory, ErrorsGoToTheWindowsHandler) {
  auto win = ask<MPI_Win>(MPI_Win_create_dynamic, MPI_INFO_NULL, comm);
  EXPECT_EQ(ask<MPI_Errhandler>(MPI_Win_get_errhandler, win), MPI_ERRORS_ARE_FATAL);
  auto handler = ask<MPI_Errhandler>(MPI_Win_create_errhandler, hear);
  EXPECT_FAILS(MPI_Comm_set_errhandler(comm, handler), MPI_ERR_ERRHANDLER);
  MPI_Win_set_errhandler(win, handler);
  MPI_Errhandler_free(&handler);

  MPI_Win_lock_all(0, win);
  MPI_Win_free(&win);
  EXPECT_THAT(heard, ElementsAre(win, MPI_ERR_RMA_SYNC));
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Rget(&value, 1, MPI_INT, next, 4096, 1, MPI_INT, win, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_THAT(heard, ElementsAre(win, MPI_ERR_RMA_RANGE));
  EXPECT_OK(MPI_Win_unlock_all(win));

  const auto keep = [](MPI_Win, int code, void* state) { *static_cast<int*>(state) = code; };
  MPIX_Win_create_errhandler_x(keep, nullptr, &value, &handler);
  MPI_Win_set_errhandler(win, handler);
  MPI_Errhandler_free(&handler);
  EXPECT_OK(MPI_Win_call_errhandler(win, MPI_ERR_OTHER));
  EXPECT_EQ(value, MPI_ERR_OTHER);
  MPI_Win_free(&win);
}

TEST_F(WindowMemory, EachRankHasItsOwnSizeUnitAndAlignment) {
  MPI_Info info = info_with("mpi_minimum_memory_alignment", rank % 2 == 0 ? "256" : "1048576");
  char* base = nullptr;
  auto win = ask<MPI_Win>(MPI_Win_allocate_c, 2 * (rank + 1), rank + 1, info, comm,
                          static_cast<void*>(&base));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(base) % (rank % 2 == 0 ? 256 : 1 << 20), 0U);
  MPI_Win_fence(0, win);
  MPI_Put("x", 1, MPI_CHAR, next, 1, 1, MPI_CHAR, win);
  MPI_Win_fence(0, win);
  EXPECT_EQ(base[rank + 1], 'x');
  MPI_Win_free(&win);
  MPI_Info_free(&info);
}

TEST_F(WindowMemory, ASharedWindowIsOneArrayThatAllLoadAndStore) {
  auto node = ask<MPI_Comm>(MPI_Comm_split_type, comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL);
  const int seat = ask(MPI_Comm_rank, node);
  const int seats = ask(MPI_Comm_size, node);
  int* own = nullptr;
  auto win = ask<MPI_Win>(MPI_Win_allocate_shared, seat * 4, 4, MPI_INFO_NULL, node,
                          static_cast<void*>(&own));
  std::fill_n(own, seat, seat);
  MPI_Win_fence(0, win);
  int* const first = own - seat * (seat - 1) / 2;
  for (int other = 1; other < seats; ++other) {
    MPI_Aint length = 0;
    int unit = 0;
    int* part = nullptr;
    MPI_Win_shared_query(win, other == 1 ? MPI_PROC_NULL : other, &length, &unit,
                         static_cast<void*>(&part));
    EXPECT_EQ(part, first + other * (other - 1) / 2);
    EXPECT_EQ(length, other * unit);
    EXPECT_EQ(std::count(part, part + other, other), other);
  }
  EXPECT_EQ(hint_of(win, "alloc_shared_noncontig"), "false");
  MPI_Win_free(&win);
  MPI_Comm_free(&node);
}

TEST_F(WindowMemory, AQueryGivesNothingOfPrivateMemory) {
  auto win = ask<MPI_Win>(MPI_Win_create, &next, 4, 4, MPI_INFO_NULL, comm);
  for (const int owner : {MPI_PROC_NULL, rank, next}) {
    MPI_Aint length = -1;
    MPI_Aint unit = 0;
    int* part = nullptr;
    EXPECT_OK(MPI_Win_shared_query_c(win, owner, &length, &unit, static_cast<void*>(&part)));
    const bool is_own = rank == (owner == MPI_PROC_NULL ? 0 : owner);
    EXPECT_EQ(length, is_own ? 4 : 0);
    EXPECT_EQ(part, is_own ? &next : nullptr);
  }
  MPI_Win_free(&win);
}

TEST_F(WindowMemory, AWindowThatCannotBeMadeFailsOnEveryRank) {
  MPI_Win win = MPI_WIN_NULL;
  void* base = nullptr;
  void* const found = static_cast<void*>(&base);
  EXPECT_FAILS(MPI_Win_create(&rank, -1, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_SIZE);
  EXPECT_FAILS(MPI_Win_create(&rank, 4, 0, MPI_INFO_NULL, comm, &win), MPI_ERR_DISP);
  EXPECT_FAILS(MPI_Win_create(nullptr, 4, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_ARG, "base");
  for (const MPI_Aint too_much : {MPI_Aint{1} << 46, INT64_MAX}) {
    EXPECT_FAILS(MPI_Win_allocate(rank == 0 ? too_much : 8, 1, MPI_INFO_NULL, comm, found, &win),
                 MPI_ERR_NO_MEM);
  }
  if (std::ssize(ranks_beside(rank, size)) < size) {
    EXPECT_FAILS(MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, comm, found, &win),
                 MPI_ERR_RMA_SHARED);
  }
  EXPECT_EQ(win, MPI_WIN_NULL);
}

TEST_F(WindowMemory, ADynamicWindowHoldsWhatIsAttachedNow) {
  auto win = ask<MPI_Win>(MPI_Win_create_dynamic, MPI_INFO_NULL, comm);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  std::array<int, 4> memory{};
  EXPECT_OK(MPI_Win_attach(win, &memory[0], 8));
  EXPECT_OK(MPI_Win_attach(win, &memory[2], 8));
  EXPECT_FAILS(MPI_Win_attach(win, &memory[1], 4), MPI_ERR_RMA_ATTACH, "overlap");
  EXPECT_FAILS(MPI_Win_detach(win, &memory[1]), MPI_ERR_RMA_ATTACH, "no memory is attached");
  auto there = ask<MPI_Aint>(MPI_Get_address, memory.data());
  MPI_Sendrecv_replace(&there, 1, MPI_AINT, previous, 0, next, 0, comm, MPI_STATUS_IGNORE);
  const auto put_from = [&](int first) {
    const std::vector<int> data = counting_from(first, 4);
    MPI_Win_fence(0, win);
    const int at_once = MPI_Put(data.data(), 4, MPI_INT, next, there, 4, MPI_INT, win);
    return std::max(at_once, MPI_Win_fence(0, win));
  };
  EXPECT_OK(put_from(1));
  EXPECT_OK(MPI_Win_detach(win, &memory[2]));
  EXPECT_FAILS(put_from(5), MPI_ERR_RMA_RANGE, "has not attached");
  EXPECT_THAT(memory, ElementsAre(1, 2, 3, 4));
  MPI_Win_free(&win);

  win = ask<MPI_Win>(MPI_Win_create, nullptr, 0, 1, MPI_INFO_NULL, comm);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  EXPECT_FAILS(MPI_Win_attach(win, memory.data(), 4), MPI_ERR_RMA_FLAVOR);
  MPI_Win_free(&win);
}

// Many programs leave one open, and the job has to end all the same.
TEST_F(WindowMemory, AWindowThatIsNeverFreedLetsTheJobEnd) {
  static int value = -1;
  const auto win = ask<MPI_Win>(MPI_Win_create, &value, 4, 4, MPI_INFO_NULL, comm);
  MPI_Win_fence(0, win);
  MPI_Accumulate(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_REPLACE, win);
  MPI_Win_fence(0, win);
  EXPECT_EQ(value, previous);
}

}  // namespace
}  // namespace weft::test

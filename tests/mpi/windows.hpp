// What the tests of one-sided communication share.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "mpi/bindings.hpp"

namespace weft::test {

/// Each takes routes of its own. `pooled` is created over memory from MPI_Alloc_mem.
enum class WindowKind { created, pooled, allocated, shared, dynamic };

inline std::vector<int> counting_from(int first, int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Gives each test a window of `length` zeros on each rank, on which errors return. A shared one
/// has only the ranks of a node.
class Windows : public Bindings, public testing::WithParamInterface<WindowKind> {
 protected:
  /// Several batches of commands, and long enough for every route.
  static constexpr int length = 50'000;
  static constexpr MPI_Aint bytes = length * sizeof(int);

  Windows() {
    if (GetParam() == WindowKind::shared) keep_to_node();
    own = {make_window(), length};
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    std::ranges::fill(own, 0);
    MPI_Win_unlock(rank, win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Aint start = 0;
    if (GetParam() == WindowKind::dynamic) MPI_Get_address(own.data(), &start);
    starts_.resize(size);
    MPI_Allgather(&start, 1, MPI_AINT, starts_.data(), 1, MPI_AINT, comm);
  }

  ~Windows() override {
    EXPECT_OK(MPI_Win_free(&win));
    if (GetParam() == WindowKind::pooled) MPI_Free_mem(own.data());
    for (MPI_Datatype& type : types_) MPI_Type_free(&type);
  }

  /// The displacement of a target's `index`th int.
  [[nodiscard]] MPI_Aint at(int target, MPI_Aint index) const {
    return GetParam() == WindowKind::dynamic ? starts_[target] + index * MPI_Aint{sizeof(int)}
                                             : index;
  }

  [[nodiscard]] std::vector<int> own_values(int first, int count) const {
    return {own.begin() + first, own.begin() + first + count};
  }

  void fence(int assertions = 0) const { EXPECT_OK(MPI_Win_fence(assertions, win)); }

  /// In a passive epoch: all that any rank has stored or started is then visible to all.
  void settle() const {
    EXPECT_OK(MPI_Win_flush_all(win));
    EXPECT_OK(MPI_Win_sync(win));
    MPI_Barrier(comm);
    EXPECT_OK(MPI_Win_sync(win));
  }

  /// Commits a type, which lasts until the test ends.
  template <class Function, class... Arguments>
  MPI_Datatype make_type(Function constructor, Arguments... arguments) {
    types_.push_back(ask<MPI_Datatype>(constructor, arguments...));
    MPI_Type_commit(&types_.back());
    return types_.back();
  }

  MPI_Win win = MPI_WIN_NULL;
  std::span<int> own;

 private:
  void keep_to_node() {
    MPI_Comm all = comm;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_free(&all);
    find_place();
  }

  int* make_window() {
    int* base = private_.data();
    void* const found = static_cast<void*>(&base);
    if (GetParam() == WindowKind::pooled) MPI_Alloc_mem(bytes, MPI_INFO_NULL, found);
    if (GetParam() == WindowKind::allocated) {
      EXPECT_OK(MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, comm, found, &win));
    } else if (GetParam() == WindowKind::shared) {
      EXPECT_OK(MPI_Win_allocate_shared_c(bytes, sizeof(int), MPI_INFO_NULL, comm, found, &win));
    } else if (GetParam() == WindowKind::dynamic) {
      EXPECT_OK(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win));
      EXPECT_OK(MPI_Win_attach(win, base, bytes));
    } else {
      EXPECT_OK(MPI_Win_create(base, bytes, sizeof(int), MPI_INFO_NULL, comm, &win));
    }
    return base;
  }

  std::vector<int> private_ = std::vector<int>(length);
  std::vector<MPI_Aint> starts_;
  std::vector<MPI_Datatype> types_;
};

inline std::string name_of_kind(const testing::TestParamInfo<WindowKind>& kind) {
  return std::array{"created", "pooled", "allocated", "shared", "dynamic"}[kind.index];
}

}  // namespace weft::test

// NOLINTBEGIN(bugprone-macro-parentheses): it is a name
/// Declares a suite whose tests run on each kind of window.
#define WINDOW_SUITE(name)                                                            \
  class name : public Windows {};                                                     \
  INSTANTIATE_TEST_SUITE_P(                                                           \
      , name,                                                                         \
      testing::Values(WindowKind::created, WindowKind::pooled, WindowKind::allocated, \
                      WindowKind::shared, WindowKind::dynamic),                       \
      name_of_kind)
// NOLINTEND(bugprone-macro-parentheses)

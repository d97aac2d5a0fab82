// Synchronisation of one-sided operations.
#include "mpi/entry.hpp"
#include "mpi/group.hpp"
#include "mpi/window.hpp"

namespace weft::mpi {
namespace {

using impl::window::Checking;
using impl::window::FlushScope;
using impl::window::LockKind;

void check_assertions(int assertions, int allowed) {
  if ((assertions & ~allowed) != 0) {
    fail(MPI_ERR_ASSERT, "assertions is {}, which has bits that this call does not take",
         assertions);
  }
}

Checking checking_for(int assertions, int also_allowed = 0) {
  check_assertions(assertions, MPI_MODE_NOCHECK | also_allowed);
  return (assertions & MPI_MODE_NOCHECK) != 0 ? Checking::needless : Checking::wanted;
}

}  // namespace

WEFT_MPI(MPI_Win_fence, int assertions, Win& win) {
  check_assertions(assertions,
                   MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
  win.core().epochs().fence((assertions & MPI_MODE_NOSUCCEED) == 0);
}

WEFT_MPI(MPI_Win_post, const Group& group, int assertions, Win& win) {
  win.core().epochs().post(group, checking_for(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT));
}

WEFT_MPI(MPI_Win_start, const Group& group, int assertions, Win& win) {
  win.core().epochs().start(group, checking_for(assertions));
}

WEFT_MPI(MPI_Win_complete, Win& win) { win.core().epochs().complete(); }

WEFT_MPI(MPI_Win_wait, Win& win) { win.core().epochs().wait(); }

WEFT_MPI(MPI_Win_test, Win& win, int& flag) { flag = win.core().epochs().test(); }

WEFT_MPI(MPI_Win_lock, int lock_type, Rank rank, int assertions, Win& win) {
  if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE) {
    fail(MPI_ERR_LOCKTYPE, "lock_type is {}, not MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", lock_type);
  }
  win.core().epochs().lock(rank,
                           lock_type == MPI_LOCK_SHARED ? LockKind::shared : LockKind::exclusive,
                           checking_for(assertions));
}

WEFT_MPI(MPI_Win_unlock, Rank rank, Win& win) { win.core().epochs().unlock(rank); }

WEFT_MPI(MPI_Win_lock_all, int assertions, Win& win) {
  win.core().epochs().lock_all(checking_for(assertions));
}

WEFT_MPI(MPI_Win_unlock_all, Win& win) { win.core().epochs().unlock_all(); }

WEFT_MPI(MPI_Win_flush, Rank rank, Win& win) {
  win.core().epochs().flush(rank, FlushScope::remote);
}

WEFT_MPI(MPI_Win_flush_local, Rank rank, Win& win) {
  win.core().epochs().flush(rank, FlushScope::local);
}

WEFT_MPI(MPI_Win_flush_all, Win& win) { win.core().epochs().flush_all(FlushScope::remote); }

WEFT_MPI(MPI_Win_flush_local_all, Win& win) { win.core().epochs().flush_all(FlushScope::local); }

WEFT_MPI(MPI_Win_sync, Win& win) { win.core().epochs().sync(); }

}  // namespace weft::mpi

// The steps that reach beyond a communicator's messages: files, revocations and other jobs.
#include <array>
#include <filesystem>
#include <string>

#include "stress/player.hpp"

namespace weft::stress {

// The ranks write runs in turn, and each reads back those of another.
void Player::use_file() {
  const int run = 1 + agreed_count(10);
  const int count = run * agreed_count(6);
  const int shift = agreed(size_);
  const bool is_collective = agreed(2) == 0;
  const std::string path = "stress." + std::to_string(thread_);
  MPI_File file = MPI_FILE_NULL;
  call(MPI_File_set_errhandler, MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  call(MPI_File_open, comm_, path.c_str(),
       MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_Datatype one_run = MPI_DATATYPE_NULL;
  MPI_Datatype runs = MPI_DATATYPE_NULL;
  const auto run_bytes = static_cast<MPI_Aint>(run * sizeof(Item));
  call(MPI_Type_contiguous, run, MPI_UNSIGNED, &one_run);
  call(MPI_Type_create_resized, one_run, MPI_Aint{0}, run_bytes * size_, &runs);
  call(MPI_Type_commit, &runs);
  const auto view_runs_of = [&](int rank) {
    call(MPI_File_set_view, file, run_bytes * rank, MPI_UNSIGNED, runs, "native", MPI_INFO_NULL);
  };

  const Items in = make(count, items_of(rank_));
  MPI_Request written = MPI_REQUEST_NULL;
  view_runs_of(rank_);
  call(is_collective ? MPI_File_iwrite_all : MPI_File_iwrite, file, in.data(), count, MPI_UNSIGNED,
       &written);
  run_collective();
  call(MPI_Wait, &written, MPI_STATUS_IGNORE);
  call(MPI_File_sync, file);
  call(MPI_Barrier, comm_);
  call(MPI_File_sync, file);

  const Items out = make(count);
  const int author = (rank_ + shift) % size_;
  view_runs_of(author);
  call(agreed(2) == 0 ? MPI_File_read_all : MPI_File_read, file, out.data(), count, MPI_UNSIGNED,
       MPI_STATUS_IGNORE);
  checker("file", out, items_of(author))();
  call(MPI_File_close, &file);
  call(MPI_Barrier, comm_);  // the file is gone before the next step makes it again
  call(MPI_Type_free, &one_run);
  call(MPI_Type_free, &runs);
}

// One rank revokes a communicator while the others are in a collective on it.
void Player::shrink_revoked() {
  const int count = 1 + agreed_count(16);
  const int revoker = agreed(size_);
  MPI_Comm doomed = MPI_COMM_NULL;
  call(MPI_Comm_dup, comm_, &doomed);
  call(MPI_Barrier, comm_);
  const Items abandoned = make(count, items_of(rank_));
  if (rank_ == revoker) {
    call(MPIX_Comm_revoke, doomed);
  } else {
    call(MPI_Comm_set_errhandler, doomed, MPI_ERRORS_RETURN);
    call([&] {
      const int code =
          MPI_Allreduce(MPI_IN_PLACE, abandoned.data(), count, MPI_UNSIGNED, MPI_SUM, doomed);
      int kind = MPI_SUCCESS;
      MPI_Error_class(code, &kind);
      if (kind != MPIX_ERR_REVOKED)
        MPI_Comm_call_errhandler(comm_, code == MPI_SUCCESS ? MPI_ERR_OTHER : code);
    });
    call(MPI_Comm_set_errhandler, doomed, MPI_ERRORS_ARE_FATAL);
  }
  MPI_Comm healed = MPI_COMM_NULL;
  call(MPIX_Comm_shrink, doomed, &healed);
  const Items items = make(count, items_of(rank_));
  call(MPI_Allreduce, MPI_IN_PLACE, items.data(), count, MPI_UNSIGNED, MPI_SUM, healed);
  checker("sum after a shrink", items, sums_of(size_))();
  call(MPI_Comm_free, &doomed);
  call(MPI_Comm_free, &healed);
}

// Children join the ranks for some steps of every other kind, and leave again.
void Player::spawn_guests() {
  const int children = 1 + agreed(2);
  const unsigned seed = agreed(1'000'000);
  std::string flag = "--seed=" + std::to_string(seed);
  std::array<char*, 2> arguments{flag.data(), nullptr};
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  MPI_Comm guests = MPI_COMM_NULL;
  call(MPI_Comm_spawn, program.c_str(), arguments.data(), children, MPI_INFO_NULL, agreed(size_),
       comm_, &guests, MPI_ERRCODES_IGNORE);
  play_together(guests, seed, false);
}

void play_together(MPI_Comm other_job, unsigned seed, bool is_child) {
  MPI_Comm everyone = MPI_COMM_NULL;
  call(MPI_Intercomm_merge, other_job, is_child ? 1 : 0, &everyone);
  Player{everyone, seed, 0}.play(12, Player::Steps::plain);
  call(MPI_Comm_disconnect, &everyone);
  call(MPI_Comm_disconnect, &other_job);
}

}  // namespace weft::stress

#include <algorithm>

#include "stress/player.hpp"

#ifdef __SANITIZE_THREAD__
extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);
#endif

namespace weft::stress {
namespace {

// Any thread that polls may do a peer's later accumulate. That is ordered after these reads only by
// way of the peer, which ThreadSanitizer cannot follow.
void read_own_window(const std::function<void()>& reads) {
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  reads();
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
#else
  reads();
#endif
}

}  // namespace

// Every message has a tag of its own, and receives are posted in the order of the sends. So each
// can leave out the source or the tag, and still has only one match.
void Player::exchange_messages() {
  for (int left = agreed(4 * size_); left >= 0; --left) {
    const int from = agreed(size_);
    const int to = agreed(size_);
    const int count = agreed_count(18);
    ++tag_;
    if (from == rank_) send(to, tag_, count, own(4) == 0);
    if (to == rank_) receive(from, tag_, count);
  }
}

void Player::send(int to, int tag, int count, bool is_strided) {
  const Expected values = items_of(rank_, tag);
  const int stride = is_strided ? 2 : 1;
  const Items items = make(count * stride, [&](int index) { return values(index / stride); });
  MPI_Datatype type = MPI_DATATYPE_NULL;
  call(MPI_Type_vector, count, 1, stride, MPI_UNSIGNED, &type);
  call(MPI_Type_commit, &type);
  Pending& sent = pending_.emplace_back(Pending{.check = [items] {}});
  call(own(4) == 0 ? MPI_Issend : MPI_Isend, items.data(), 1, type, to, tag, comm_, &sent.request);
  call(MPI_Type_free, &type);
}

void Player::receive(int from, int tag, int count) {
  const Items items = make(count);
  Pending& received =
      pending_.emplace_back(Pending{.check = checker("message", items, items_of(from, tag))});
  const int way = own(4);
  const int source = way == 0 ? MPI_ANY_SOURCE : from;
  if (way == 1) {
    MPI_Message message = MPI_MESSAGE_NULL;
    call(MPI_Mprobe, source, tag, comm_, &message, MPI_STATUS_IGNORE);
    call(MPI_Imrecv, items.data(), count, MPI_UNSIGNED, &message, &received.request);
  } else {
    call(MPI_Irecv, items.data(), count, MPI_UNSIGNED, source, way == 2 ? MPI_ANY_TAG : tag, comm_,
         &received.request);
  }
}

template <class... Arguments>
void Player::collective(auto blocking, auto nonblocking, std::function<void()> check,
                        Arguments... arguments) {
  Pending& started = pending_.emplace_back(Pending{.check = std::move(check)});
  if (agreed(2) == 0) return call(blocking, arguments..., comm_);
  call(nonblocking, arguments..., comm_, &started.request);
}

void Player::run_collective() {
  const int count = agreed_count(18) / size_;
  agreed(2) == 0 ? reduce(count) : distribute(count);
}

void Player::reduce(int count) {
  const Items in = make(count * size_, items_of(rank_));
  const Items out = make(count);
  const int root = agreed(size_);
  const int choice = agreed(4);
  if (choice == 0) {
    collective(MPI_Allreduce, MPI_Iallreduce, checker("allreduce", in, sums_of(size_)),
               MPI_IN_PLACE, in.data(), count * size_, MPI_UNSIGNED, MPI_SUM);
  } else if (choice == 1) {
    collective(MPI_Reduce, MPI_Ireduce,
               checker("reduce", rank_ == root ? out : Items{{}, out.memory}, sums_of(size_), in),
               in.data(), out.data(), count, MPI_UNSIGNED, MPI_SUM, root);
  } else if (choice == 2) {
    collective(MPI_Scan, MPI_Iscan, checker("scan", out, sums_of(rank_ + 1), in), in.data(),
               out.data(), count, MPI_UNSIGNED, MPI_SUM);
  } else {
    collective(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block,
               checker("reduce_scatter", out, sums_of(size_, rank_ * count), in), in.data(),
               out.data(), count, MPI_UNSIGNED, MPI_SUM);
  }
}

void Player::distribute(int count) {
  const Items in = make(count * size_, items_of(rank_));
  const Items out = make(count * size_);
  const auto blocks_from = [&](int first) -> Expected {
    return [count, one = items_of(0, first)](int index) {
      return one(index % count) * (2 * (index / count) + 1);
    };
  };
  const int root = agreed(size_);
  const int choice = agreed(4);
  if (choice == 0) {
    collective(MPI_Bcast, MPI_Ibcast, checker("bcast", in, items_of(root)), in.data(),
               count * size_, MPI_UNSIGNED, root);
  } else if (choice == 1) {
    collective(MPI_Allgather, MPI_Iallgather, checker("allgather", out, blocks_from(0), in),
               in.data(), count, MPI_UNSIGNED, out.data(), count, MPI_UNSIGNED);
  } else if (choice == 2) {
    collective(MPI_Alltoall, MPI_Ialltoall,
               checker("alltoall", out, blocks_from(rank_ * count), in), in.data(), count,
               MPI_UNSIGNED, out.data(), count, MPI_UNSIGNED);
  } else {
    collective(MPI_Barrier, MPI_Ibarrier, [] {});
  }
}

// Each rank fills another's window, and then all add to one, under locks, and read it back.
void Player::use_window() {
  const int count = agreed_count(16);
  const int shift = agreed(size_);
  const int target = agreed(size_);
  const Items in = make(count, items_of(rank_));
  call(MPI_Win_fence, MPI_MODE_NOPRECEDE, window_);
  call(MPI_Put, in.data(), count, MPI_UNSIGNED, (rank_ + shift) % size_, MPI_Aint{0}, count,
       MPI_UNSIGNED, window_);
  call(MPI_Win_fence, MPI_MODE_NOSUCCEED, window_);
  read_own_window(
      checker("put", {exposed_.first(count)}, items_of((rank_ + size_ - shift) % size_)));
  call(MPI_Barrier, comm_);

  call(MPI_Win_lock, own(2) == 0 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, window_);
  call(MPI_Accumulate, in.data(), count, MPI_UNSIGNED, target, MPI_Aint{0}, count, MPI_UNSIGNED,
       MPI_SUM, window_);
  call(MPI_Win_unlock, target, window_);
  call(MPI_Barrier, comm_);

  const Items out = make(count);
  call(MPI_Win_lock_all, 0, window_);
  call(MPI_Get, out.data(), count, MPI_UNSIGNED, target, MPI_Aint{0}, count, MPI_UNSIGNED, window_);
  call(MPI_Win_unlock_all, window_);
  const Expected before = items_of((target + size_ - shift) % size_);
  const Expected added = sums_of(size_);
  checker("get", out, [&](int index) { return before(index) + added(index); })();
  call(MPI_Barrier, comm_);
}

// It is freed while its collective is under way.
void Player::use_new_communicator() {
  const int lower = 1 + agreed(size_);
  const Items items = make(agreed_count(16), items_of(rank_ < lower ? rank_ : rank_ - lower));
  MPI_Comm part = MPI_COMM_NULL;
  call(MPI_Comm_split, comm_, rank_ < lower ? 0 : 1, own(size_), &part);
  Pending& sum = pending_.emplace_back(
      Pending{.check = checker("split", items, sums_of(rank_ < lower ? lower : size_ - lower))});
  call(MPI_Iallreduce, MPI_IN_PLACE, items.data(), static_cast<int>(items.size()), MPI_UNSIGNED,
       MPI_SUM, part, &sum.request);
  call(MPI_Comm_free, &part);
}

}  // namespace weft::stress

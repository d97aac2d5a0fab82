#include "stress/player.hpp"

#include <algorithm>
#include <cstdio>

namespace weft::stress {

Player::Player(MPI_Comm ranks, unsigned seed, int thread)
    : thread_{thread}, shared_random_{seed * 64 + thread} {
  call(MPI_Comm_dup, ranks, &comm_);
  call(MPI_Comm_rank, comm_, &rank_);
  call(MPI_Comm_size, comm_, &size_);
  own_random_.seed(shared_random_() + rank_);
  constexpr MPI_Aint bytes = window_items * sizeof(Item);
  constexpr int unit = sizeof(Item);
  if (agreed(2) == 0) {
    exposed_ = make(window_items);
    call(MPI_Win_create, exposed_.data(), bytes, unit, MPI_INFO_NULL, comm_, &window_);
  } else {
    Item* base = nullptr;
    call(MPI_Win_allocate, bytes, unit, MPI_INFO_NULL, comm_, static_cast<void*>(&base), &window_);
    exposed_ = {{base, window_items}};
  }
}

Player::~Player() {
  call(MPI_Win_free, &window_);
  call(MPI_Comm_free, &comm_);
}

void Player::play(int steps, Steps kinds) {
  for (step_ = 0; step_ < steps; ++step_) {
    const int choice = agreed(10);
    if (choice < 3) {
      exchange_messages();
    } else if (choice < 7) {
      run_collective();
    } else if (choice < 9) {
      use_window();
    } else {
      use_new_communicator();
    }
    if (kinds >= Steps::files && agreed(20) == 0) use_file();
    if (kinds >= Steps::shrinking && agreed(20) == 0) shrink_revoked();
    if (kinds >= Steps::spawning && agreed(60) == 0) spawn_guests();
    finish(own(24));
  }
  finish(0);
}

void Player::finish(std::size_t leaving) {
  while (pending_.size() > leaving) {
    const auto next = pending_.begin() + own(static_cast<int>(pending_.size()));
    int is_done = 1;
    if (own(4) == 0) {
      call(MPI_Test, &next->request, &is_done, MPI_STATUS_IGNORE);
    } else {
      call(MPI_Wait, &next->request, MPI_STATUS_IGNORE);
    }
    if (is_done == 0) continue;
    next->check();
    pending_.erase(next);
  }
}

Player::Expected Player::items_of(int rank, int first) const {
  const Item base = (step_ * 64U + thread_) * 2654435761U;
  return [=](int index) { return (base + first + index) * (2 * rank + 1); };
}

// The first n odd numbers add up to n squared.
Player::Expected Player::sums_of(int ranks, int first) const {
  return [ranks, one = items_of(0, first)](int index) { return one(index) * ranks * ranks; };
}

Items Player::make(int count, const Expected& values) {
  std::shared_ptr<void> memory;
  if (step_ % 2 == 0 && own(8) != 0) {
    void* base = nullptr;
    call(MPI_Alloc_mem, static_cast<MPI_Aint>(count * sizeof(Item)), MPI_INFO_NULL,
         static_cast<void*>(&base));
    memory.reset(base, [](void* pooled) { call(MPI_Free_mem, pooled); });
  } else {
    memory = std::make_shared<Item[]>(count + 1);
  }
  const Items items{{static_cast<Item*>(memory.get()), static_cast<std::size_t>(count)}, memory};
  for (int index = 0; values && index < count; ++index) items[index] = values(index);
  return items;
}

std::function<void()> Player::checker(const char* what, Items items, Expected expected,
                                      Items kept) const {
  return [this, what, step = step_, items = std::move(items), expected = std::move(expected),
          kept = std::move(kept)] {
    for (int index = 0; index < std::ssize(items); ++index) {
      if (items[index] == expected(index)) continue;
      std::fprintf(stderr, "wrong %s: rank %d, thread %d, step %d, item %d of %zu\n", what, rank_,
                   thread_, step, index, items.size());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  };
}

}  // namespace weft::stress

// One thread's part in the stress test. The threads of one number on all ranks share a
// communicator, a window and a seed, so each knows what the others do and what it must get.
#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "stress/hazards.hpp"

namespace weft::stress {

/// Sums wrap around.
using Item = unsigned;
/// Copies share their items.
struct Items : std::span<Item> {
  std::shared_ptr<void> memory;
};

class Player {
 public:
  /// Each has those before it too.
  enum class Steps { plain, files, shrinking, spawning };

  /// Collective, like the destructor.
  Player(MPI_Comm ranks, unsigned seed, int thread);
  ~Player();
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  void play(int steps, Steps kinds);

 private:
  static constexpr int window_items = 1 << 16;

  /// A request that stays open during later steps, and what to check after it.
  struct Pending {
    MPI_Request request = MPI_REQUEST_NULL;
    std::function<void()> check;
  };
  using Expected = std::function<Item(int index)>;

  // The steps.
  void exchange_messages();
  void run_collective();
  void use_window();
  void use_new_communicator();
  void use_file();
  void shrink_revoked();
  void spawn_guests();

  void send(int to, int tag, int count, bool is_strided);
  void receive(int from, int tag, int count);
  void reduce(int count);
  void distribute(int count);
  template <class... Arguments>
  void collective(auto blocking, auto nonblocking, std::function<void()> check,
                  Arguments... arguments);
  void finish(std::size_t leaving);

  /// From 0 to before `end`. All ranks get the same from the first, and their own from the second.
  int agreed(int end) { return static_cast<int>(shared_random_() % end); }
  int own(int end) { return static_cast<int>(own_random_() % end); }
  int agreed_count(int most_bits) { return agreed(1 << agreed(most_bits + 1)); }

  /// What that rank contributes in this step.
  [[nodiscard]] Expected items_of(int rank, int first = 0) const;
  [[nodiscard]] Expected sums_of(int ranks, int first = 0) const;
  /// In the pool on most ranks in every other step, and else outside it.
  Items make(int count, const Expected& values = nullptr);
  /// It keeps `kept` and `items` alive.
  [[nodiscard]] std::function<void()> checker(const char* what, Items items, Expected expected,
                                              Items kept = {}) const;

  int thread_;
  int rank_ = 0;
  int size_ = 0;
  int step_ = 0;
  int tag_ = 0;
  std::mt19937 shared_random_;
  std::mt19937 own_random_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Win window_ = MPI_WIN_NULL;
  Items exposed_;
  std::vector<Pending> pending_;
};

/// What both parents and children do with their intercommunicator.
void play_together(MPI_Comm other_job, unsigned seed, bool is_child);

}  // namespace weft::stress

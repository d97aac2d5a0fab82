// Usage: attrition SEED. Ranks sum, agree and shrink, round after round, while timers kill some of
// them. Each survivor ends by printing its group and a digest of all that was agreed.
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <random>
#include <vector>

#include "recovery/scenarios.hpp"

namespace weft::test {
namespace {

constexpr int rounds = 12;

enum class Call { sum, agree, shrink };

/// A victim sets its timer just before that call, for about as long as a call takes.
struct Fate {
  int round;
  Call call;
  int microseconds;
};

/// By rank. Every rank draws the same.
std::map<int, Fate> draw_fates(unsigned seed, int ranks) {
  std::mt19937 random{seed};
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const int first_round = below(rounds - 2);
  std::map<int, Fate> fates;
  for (int victims = 1 + below(ranks - 1); victims > 0; --victims) {
    fates[below(ranks)] = {first_round + below(2), static_cast<Call>(below(3)),
                           1 + below(1 << below(11))};
  }
  return fates;
}

std::vector<int> members_of(MPI_Comm comm) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  std::vector<int> ranks(size_of(comm));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> members(ranks.size());
  MPI_Group_translate_ranks(group, size_of(comm), ranks.data(), world, members.data());
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  return members;
}

class Player {
 public:
  explicit Player(unsigned seed) : seed_{seed}, fates_{draw_fates(seed, size_of(MPI_COMM_WORLD))} {
    std::signal(SIGALRM, [](int) { std::raise(SIGKILL); });
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    require_success(MPIX_Comm_shrink(MPI_COMM_WORLD, &comm_));
  }

  void play() {
    const auto is_victim = [&](int rank) { return fates_.contains(rank); };
    for (; round_ < rounds || std::ranges::any_of(members_of(comm_), is_victim); ++round_) {
      agree(sum());
      shrink();
    }
    require(size_of(comm_) == size_of(MPI_COMM_WORLD) - std::ssize(fates_) && sum());
    std::printf("%d survivors:", size_of(comm_));
    for (const int member : members_of(comm_)) std::printf(" %d", member);
    std::printf("; agreed on %zx\n", std::hash<std::string>{}(agreed_));
  }

 private:
  void before(Call call) const {
    const auto own = fates_.find(rank_);
    if (own == fates_.end() || own->second.round != round_ || own->second.call != call) return;
    const itimerval timer{.it_interval = {}, .it_value = {0, own->second.microseconds}};
    ::setitimer(ITIMER_REAL, &timer, nullptr);
  }

  [[nodiscard]] bool is_nonblocking() const { return (seed_ + round_) % 2 == 0; }

  /// A sum that succeeds must be right, also if a rank dies meanwhile.
  bool sum() {
    std::vector<int> values(std::size_t{1} << (seed_ + round_) % 4 * 5, 1 << rank_);
    int expected = 0;
    for (const int member : members_of(comm_)) expected += 1 << member;
    before(Call::sum);
    const int code = MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                                   MPI_INT, MPI_SUM, comm_);
    if (code == MPI_SUCCESS) {
      require(std::ranges::count(values, expected) == std::ssize(values));
      return true;
    }
    if (class_of(code) != MPIX_ERR_REVOKED) require_class(code, MPIX_ERR_PROC_FAILED);
    require_success(MPIX_Comm_revoke(comm_));
    return false;
  }

  /// Each rank clears a bit of its own, so the result shows whose vote has counted.
  void agree(bool has_summed) {
    int flags = ~(1 << rank_ | (has_summed ? 0 : 1 << 16));
    MPI_Request request = MPI_REQUEST_NULL;
    before(Call::agree);
    if (is_nonblocking()) require_success(MPIX_Comm_iagree(comm_, &flags, &request));
    const int code =
        is_nonblocking() ? MPI_Wait(&request, MPI_STATUS_IGNORE) : MPIX_Comm_agree(comm_, &flags);
    if (code != MPI_SUCCESS) require_class(code, MPIX_ERR_PROC_FAILED);
    for (const int member : members_of(comm_)) {
      require((flags & 1 << member) == 0 || (fates_.contains(member) && code != MPI_SUCCESS));
    }
    agreed_ += std::to_string(flags) + (code == MPI_SUCCESS ? '+' : '-');
  }

  void shrink() {
    MPI_Comm smaller = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    before(Call::shrink);
    require_success(is_nonblocking() ? MPIX_Comm_ishrink(comm_, &smaller, &request)
                                     : MPIX_Comm_shrink(comm_, &smaller));
    require_success(MPI_Wait(&request, MPI_STATUS_IGNORE));
    require_success(MPI_Comm_free(&comm_));
    comm_ = smaller;
    for (const int member : members_of(comm_)) agreed_ += std::to_string(member) + ' ';
  }

  unsigned seed_;
  std::map<int, Fate> fates_;
  int rank_ = rank_in(MPI_COMM_WORLD);
  int round_ = 0;
  MPI_Comm comm_ = MPI_COMM_NULL;
  std::string agreed_;
};

}  // namespace
}  // namespace weft::test

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  weft::test::Player{static_cast<unsigned>(std::atoi(arguments[1]))}.play();
  MPI_Finalize();
}

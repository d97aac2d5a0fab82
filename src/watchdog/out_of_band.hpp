// How a process reaches the others' watchdog threads, whatever their ranks are doing.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "watchdog/directory.hpp"
#include "watchdog/node_tree.hpp"
#include "watchdog/wire.hpp"

namespace weft::impl::watchdog {

class OutOfBand {
 public:
  /// Others can reach this process after the next fence. `device_address` is the IP address of its
  /// network device, if that has one.
  OutOfBand(Launcher& launcher, std::uint64_t job_key, const std::string& device_address);

  [[nodiscard]] Process self() const { return launcher_.self(); }
  [[nodiscard]] std::uint64_t job_key() const { return job_key_; }
  [[nodiscard]] std::vector<int> descriptors() const;
  /// Returns the TCP port at which other jobs' processes reach this one.
  int listen_for_guests();

  struct Call {
    Connection connection;
    Query query;
    /// For the answer.
    Clock::time_point deadline;
  };
  /// The next query from this job or its user. Does not wait for the rest of a partial query.
  std::optional<Call> take_call();

  /// For a leader: the summary of its node's other ranks, and of the later nodes before `end_node`.
  Summary gather(const Question& question, int end_node, Clock::time_point deadline);
  /// The states of those of these other ranks that answer.
  std::vector<RankState> inquire(std::span<const int> ranks, const Question& question,
                                 Clock::time_point deadline);

  using Hear = std::function<void(int rank, std::optional<Answer>)>;
  /// For a leader: passes the query to its node's other ranks, and down to the later nodes before
  /// its `end_node`. That is 0 for the other ranks, which ask nobody.
  void ask_below(Query query, Clock::time_point deadline, const Hear& hear);
  Connection ask(Process process, Query query, Clock::time_point deadline);

  [[nodiscard]] Process coordinator() const { return tree_.root().leader; }
  /// Whether this is the first live process apart from the coordinator.
  [[nodiscard]] bool is_deputy() const;
  [[nodiscard]] Process superior() const { return tree_.superior_of(self()); }
  /// Waits for no answer.
  Connection tell(Process process, Query query);
  Directory& directory() { return directory_; }

 private:
  /// A connection whose query has not arrived in full.
  struct Caller {
    Connection connection;
    bool is_local;
    Clock::time_point deadline;
  };

  bool accept_caller();
  std::optional<Call> hear_callers();
  void ask_each(std::span<const int> ranks, const Query& query, Clock::time_point deadline,
                const Hear& hear);

  Launcher& launcher_;
  std::uint64_t job_key_;
  Directory directory_;
  NodeTree tree_{launcher_.nodes(), processes()};
  Socket local_;
  /// Empty in a job of one node.
  Socket remote_;
  Socket guests_;
  /// Oldest first.
  std::list<Caller> callers_;
};

}  // namespace weft::impl::watchdog

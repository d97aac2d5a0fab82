// The launcher that started this process: the source of its rank and of its peers' addresses.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <weft/store.hpp>

#include "base/backoff.hpp"
#include "base/doorbell.hpp"
#include "process/abort.hpp"
#include "process/group.hpp"
#include "process/process_mapping.hpp"
#include "process/spawn_request.hpp"

namespace weft::impl {

/// Every rank publishes this before the last fence of its start-up, if the job keeps going. Until
/// then a loss ends the job, since the others may not be able to hear of it.
inline constexpr std::string_view started_key = "started";

/// Where `mpiexec` says which program a rank runs, since srun cannot.
inline constexpr const char* program_number_variable = "MPIEXEC_APPNUM";
/// Overrules the launcher's `universe_size`, as it does in MPICH.
inline constexpr const char* universe_size_variable = "MPIEXEC_UNIVERSE_SIZE";

/// Where processes publish the names of their ports. Each call says whether it has succeeded.
class NameService {
 public:
  /// Fails if the name is taken. It is one short word.
  virtual bool publish_name(const std::string& name, const std::string& port) = 0;
  virtual bool unpublish_name(const std::string& name) = 0;
  virtual std::optional<std::string> look_up_name(const std::string& name) = 0;

 protected:
  ~NameService() = default;
};

class Launcher {
 public:
  virtual ~Launcher() = default;

  [[nodiscard]] Process self() const { return self_; }
  [[nodiscard]] int size() const { return size_; }
  /// Finds out where the processes run, which the next few calls tell. It may fence. Throws
  /// `Errc::setting` if `WEFT_NODES` joins hosts in this process's node.
  void locate();
  /// The hosts that the launcher put the processes on, whose cores and interfaces they share.
  [[nodiscard]] const ProcessMapping& hosts() const { return hosts_; }
  /// The nodes that they are treated as running on: those hosts, unless `WEFT_NODES` says
  /// otherwise. Processes of one node share a host.
  [[nodiscard]] const ProcessMapping& nodes() const { return nodes_ ? *nodes_ : hosts_; }
  [[nodiscard]] int own_node() const { return nodes().host_of(self()); }
  [[nodiscard]] Group on_own_node() const { return nodes().on_host(own_node()); }
  [[nodiscard]] Group on_host_of(Process process) const {
    return hosts_.on_host(hosts_.host_of(process));
  }
  [[nodiscard]] bool is_first_on_host() const {
    return hosts_.first_on(hosts_.host_of(self())) == self();
  }
  [[nodiscard]] bool shares_host_with(Process process) const {
    return hosts_.host_of(process) == hosts_.host_of(self());
  }
  /// Which of the job's programs this process runs, from 0.
  [[nodiscard]] int program_number() const { return program_number_; }
  /// Whether the job goes on when a rank is lost. No fence may follow start-up then.
  [[nodiscard]] bool keeps_going() const { return keeps_going_; }
  /// A socket that hangs up when the launcher has gone, or a negative number.
  [[nodiscard]] virtual int lifeline() const { return -1; }

  /// How many processes could usefully run in all, if the launcher knows.
  [[nodiscard]] virtual std::optional<int> universe_size() { return std::nullopt; }
  /// Set in a job that another has spawned.
  [[nodiscard]] const std::optional<Parentage>& parentage() const { return parentage_; }
  /// Has another job started, and does not wait for it. Throws `Errc::spawn` if it is refused.
  virtual void spawn(const SpawnRequest& request);
  /// Whether that job would run on this host, and its launcher would report its end to its port.
  [[nodiscard]] virtual bool spawns_here() const { return false; }
  /// Null if the launcher has none.
  virtual NameService* name_service() { return nullptr; }

  /// Publishes any bytes under a short name. Others can read them after the next `fence`.
  virtual void publish(std::string_view name, std::string_view bytes) = 0;
  /// Returns when every process of the job has called it.
  virtual void fence() = 0;
  /// Some ranks may never join. So the next fence throws `Errc::lost` once the launcher knows of
  /// one, and where it cannot know, after `limit`.
  void expect_absences(std::optional<std::chrono::seconds> limit) { absences_ = {true, limit}; }
  /// A fence after which nothing new is looked up, so the launcher need move no values.
  virtual void barrier() { fence(); }
  /// A fence that brings every process the value which `make` gives on rank 0.
  std::string broadcast(std::string_view name, const std::function<std::string()>& make);
  using Merge = std::function<std::string(std::span<const std::string>)>;
  /// Gives every process the merge of what each host's first process has published under `name`,
  /// before the last fence. Every process must call it: past 8 hosts it merges up a tree, with a
  /// fence for each level.
  std::string merge_over_hosts(std::string name, const Merge& merge);
  /// As `barrier`, while `serve` works until its condition holds, which the doorbell announces.
  void barrier_while(Doorbell& doorbell, const std::function<void(Condition)>& serve);
  /// Any thread may call this, at any time from that fence until `leave`.
  [[nodiscard]] virtual std::string lookup(Process owner, std::string_view name) = 0;

  /// A later `Job` has given this store. A real launcher has no use for it.
  virtual void change_store(const std::shared_ptr<Store>& /*store*/) {}

  /// While this process is idle, its exit harms nobody. Only `weft run` can be told so.
  virtual void set_idle(bool /*is_idle*/) {}
  /// Tells the launcher that this process may now exit without harm to the others.
  virtual void leave() = 0;
  /// Ends the whole job with this exit status, whatever locks are held, after flushing output.
  [[noreturn]] virtual void abort(int status) { abort_process(status); }
  /// For a caller that says why first: the job ends within seconds, even if that blocks.
  virtual void announce_abort(int status) { start_abort_deadline(status); }

 protected:
  friend std::unique_ptr<Launcher> reach_launcher();

  struct Absences {
    bool are_expected = false;
    std::optional<std::chrono::seconds> limit;
  };
  /// For a fence.
  Absences take_absences() { return std::exchange(absences_, {}); }
  virtual ProcessMapping map_hosts() { return hosts_; }

  // A launcher sets these as it joins. They start as those of a job of one.
  Process self_{0};
  int size_ = 1;
  int program_number_ = 0;
  bool keeps_going_ = false;
  ProcessMapping hosts_;
  std::optional<Parentage> parentage_;

  /// For a launcher that has no compact map of the job. Only rank 0 asks for the hosts' names, or
  /// the launcher would serve a request for each pair of processes. It fences.
  ProcessMapping map_by_names(const std::function<std::string(Process)>& host_name);

 private:
  void place_on(std::span<const int> nodes);

  std::optional<ProcessMapping> nodes_;
  Absences absences_;
};

/// For `map_by_names`. The kernel's boot id tells apart machines that share a name.
std::string host_identity();

/// Connects to the launcher that the environment shows, and waits for no other rank. Without one
/// the process is a job of one.
std::unique_ptr<Launcher> reach_launcher();
/// The same, and it has located the ranks.
std::unique_ptr<Launcher> join_launcher();
/// Joins the launcher that speaks PMI-1 on `socket`, which stays the caller's.
std::unique_ptr<Launcher> join_pmi(int socket, Process self, int size);
/// Loads libpmix, and joins the launcher whose PMIx server the environment names.
std::unique_ptr<Launcher> join_pmix();

/// Where a program says that this process stands, in place of a launcher.
struct StorePlace {
  std::shared_ptr<Store> store;
  Process self;
  int size;
};
std::unique_ptr<Launcher> join_store(const StorePlace& place);

}  // namespace weft::impl

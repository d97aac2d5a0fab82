#include "core/runtime.hpp"

#include <set>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "boot/terms.hpp"
#include "core/crowding.hpp"
#include "core/network.hpp"
#include "plan/job_policy.hpp"
#include "transport/mixed_transport.hpp"
#include "transport/shm/shm_transport.hpp"

namespace weft::impl {
namespace {

/// The processes for which `place_of` answers as it does for this one.
Group neighbours(const Launcher& launcher, int (Launcher::*place_of)(Process) const) {
  const int own_place = (launcher.*place_of)(launcher.self());
  std::vector<Process> members;
  for (int process = 0; process < launcher.size(); ++process) {
    if ((launcher.*place_of)(Process{process}) == own_place) members.emplace_back(process);
  }
  return Group{std::move(members)};
}

bool is_all_fabric() { return settings().transport == Settings::Transport::fabric; }

}  // namespace

/// What start-up's first fence settles.
struct Runtime::Meeting {
  std::uint64_t job_key;
  Group members;
  SharedFile file;
};

// A node's first process makes its file, and the others open it through that process.
Runtime::Meeting Runtime::meet(Launcher& launcher) {
  Group members = neighbours(launcher, &Launcher::host_of);
  const Process leader = members[Rank{0}];
  // Outlives a refusal of the terms, or the node's other ranks would fail first and hide the cause.
  static std::optional<SharedFile> file;
  if (launcher.self() == leader) {
    file = SharedFile::create();
    launcher.publish("memory", file->path());
  }
  if (!settings().nodes.empty()) publish_cores(launcher);
  const std::vector<Term> selection{
      {"WEFT_ALGORITHM", "WEFT_ALGORITHM", spell_forced(job_policy())},
      {"WEFT_TUNING", "the checksum of what WEFT_TUNING says", tuning_digest(job_policy())}};
  offer_terms(launcher, selection);
  launcher.fence();
  const std::uint64_t job_key = accept_terms(launcher, selection);
  if (!file) file = SharedFile::open(launcher.lookup(leader, "memory"));
  return {job_key, std::move(members), std::move(*file)};
}

Runtime::Runtime(Launcher& joined) : Runtime{joined, meet(joined)} {}

Runtime::Runtime(Launcher& joined, Meeting meeting)
    : launcher{joined},
      self{launcher.self()},
      node{std::move(meeting.file), std::move(meeting.members), self},
      network{join_network(meeting.job_key)},
      context{open_transport(),
              {.job_size = launcher.size(),
               .credit = settings().credit,
               .insist_on_single_copy = settings().single_copy == Settings::SingleCopy::always,
               .site = {self, &node, !is_all_fabric()}},
              node.member(self).doorbell} {
  context.patience().before_sleep = std::chrono::microseconds{settings().spin_microseconds};
  context.patience().polls_before_yield = settings().polls;
  if (!network) return;
  context.sleep_on(network->watch());
  launcher.fence();  // for the endpoints' names
}

Runtime::~Runtime() = default;

std::unique_ptr<Network> Runtime::join_network(std::uint64_t job_key) {
  if (is_one_node() && !is_all_fabric()) return nullptr;
  if (settings().transport == Settings::Transport::shm) {
    fail(Errc::setting,
         "WEFT_TRANSPORT is shm, but the job's ranks are on {} nodes, which share no memory",
         count_nodes());
  }
  return std::make_unique<Network>(launcher, job_key, node.member(self).doorbell);
}

std::unique_ptr<Transport> Runtime::open_transport() {
  if (is_all_fabric()) return network->open_transport();
  auto local =
      std::make_unique<ShmTransport>(node, settings().single_copy != Settings::SingleCopy::never);
  if (!network) return local;
  return std::make_unique<MixedTransport>(node.members(), std::move(local),
                                          network->open_transport());
}

bool Runtime::is_crowded() const {
  if (settings().nodes.empty()) return node.is_crowded();
  return outnumber_their_cores(launcher, neighbours(launcher, &Launcher::real_host_of));
}

int Runtime::count_nodes() const {
  std::set<int> nodes;
  for (int process = 0; process < launcher.size(); ++process) {
    nodes.insert(launcher.host_of(Process{process}));
  }
  return static_cast<int>(nodes.size());
}

std::string Runtime::describe_transport() const {
  if (!network) return "shm";
  return fmt::format("{} with {}", is_all_fabric() ? "fabric" : "shm and fabric",
                     describe(network->fabric().device()));
}

}  // namespace weft::impl

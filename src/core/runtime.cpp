#include "core/runtime.hpp"

#include <set>

#include "base/error.hpp"
#include "base/file_offer.hpp"
#include "base/scramble.hpp"
#include "base/settings.hpp"
#include "base/signals_blocked.hpp"
#include "boot/terms.hpp"
#include "core/crowding.hpp"
#include "core/network.hpp"
#include "core/offloading.hpp"
#include "core/tracing.hpp"
#include "plan/job_policy.hpp"
#include "transport/jittery_transport.hpp"
#include "transport/mixed_transport.hpp"
#include "transport/shm/shm_transport.hpp"
#include "watch/watch.hpp"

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

// Set on a node's first process. It outlives a failure of start-up, or the node's other ranks would
// fail first and hide the cause.
FileOffer* memory_offer = nullptr;

/// Those who take the file through /proc do not ask for it, and show only in the node's table.
void hand_out_memory(const Node& node) {
  if (memory_offer == nullptr) return;
  for (int served = 1; served < node.members().size() && !node.have_all_joined();) {
    if (memory_offer->serve(std::chrono::milliseconds{10})) ++served;
  }
  delete std::exchange(memory_offer, nullptr);
}

bool is_all_fabric() { return settings().is_all_fabric(); }

std::unique_ptr<Transport> with_any_jitter(std::unique_ptr<Transport> transport, Process self) {
  if (settings().jitter == 0) return transport;
  return std::make_unique<JitteryTransport>(std::move(transport),
                                            scramble(settings().jitter) + self);
}

Engine::Mode engine_mode() {
  if (settings().executor == Settings::Executor::threads) return Engine::Mode::exclusive;
  return settings().executor == Settings::Executor::inline_ ? Engine::Mode::on_request
                                                            : Engine::Mode::background;
}

}  // namespace

/// What start-up's first fence settles.
struct Runtime::Meeting {
  std::uint64_t job_key;
  Group members;
  SharedFile file;
};

// A node's first process makes its file, and hands it to the others.
Runtime::Meeting Runtime::meet(Launcher& launcher) {
  Group members = neighbours(launcher, &Launcher::host_of);
  const Process leader = members[Rank{0}];
  std::optional<SharedFile> file;
  if (launcher.self() == leader) file = SharedFile::create();
  if (file && members.size() > 1) {
    memory_offer = new FileOffer{file->descriptor()};
    launcher.publish("memory", memory_offer->ticket());
  }
  publish_cores(launcher);
  const std::vector<Term> selection{
      {"WEFT_TRACE", "WEFT_TRACE", is_trace_wanted() ? "set" : "unset"},
      {"WEFT_ALGORITHM", "WEFT_ALGORITHM", spell_forced(job_policy())},
      {"WEFT_TUNING", "the checksum of what WEFT_TUNING says", tuning_digest(job_policy())}};
  offer_terms(launcher, selection);
  launcher.fence();
  const std::uint64_t job_key = accept_terms(launcher, selection);
  if (!file) {
    file.emplace(take_offered_file(launcher.lookup(leader, "memory"), "the node's shared memory"));
  }
  return {job_key, std::move(members), std::move(*file)};
}

Runtime::Runtime(Launcher& joined) : Runtime{joined, meet(joined)} {}

Runtime::Runtime(Launcher& joined, Meeting meeting)
    : launcher{joined},
      self{launcher.self()},
      node{std::move(meeting.file), std::move(meeting.members), self, settings().contexts},
      network{join_network(meeting.job_key)},
      contexts{node.member(self).doorbell,
               {.mode = engine_mode(), .threads = settings().engine_threads}} {
  const Messenger::Options options{
      .job_size = launcher.size(),
      .credit = settings().credit,
      .insist_on_single_copy = settings().single_copy == Settings::SingleCopy::always,
      .site = {self, &node, !is_all_fabric(), launcher.keeps_going()}};
  const Amounts budget{.credits = static_cast<std::size_t>(settings().queue_credits),
                       .staging_bytes = settings().staging,
                       .registrations = static_cast<std::size_t>(settings().registrations)};
  const int count = network ? network->contexts() : settings().contexts;
  for (int context = 0; context < count; ++context) {
    const SignalsBlocked blocked;  // for any threads that a provider starts
    contexts.add(with_any_jitter(open_transport(context), self), options, budget,
                 network ? network->open_card() : nullptr);
  }
  job_has_cards = network && network->has_cards();
  contexts.patience().before_sleep = std::chrono::microseconds{settings().spin_microseconds};
  contexts.patience().polls_before_yield = settings().polls;
  watch = std::make_unique<watch::Watch>(contexts, launcher, node.members(), meeting.job_key,
                                         network ? network->address() : "");
  if (!network) return;
  contexts.sleep_on(network->watch());
  launcher.fence();  // for the endpoints' names
}

Runtime::~Runtime() = default;

std::unique_ptr<Network> Runtime::join_network(std::uint64_t job_key) {
  hand_out_memory(node);  // choosing a network needs all ranks
  const bool is_triggered = settings().executor == Settings::Executor::triggered;
  if (is_one_node() && !is_all_fabric() && !is_triggered) return nullptr;
  if (settings().transport == Settings::Transport::shm) {
    if (is_triggered) {
      fail(Errc::setting, "WEFT_EXECUTOR=triggered needs libfabric, but WEFT_TRANSPORT is shm");
    }
    if (settings().matching == Settings::Matching::provider) {
      fail(Errc::setting, "WEFT_MATCHING=provider needs libfabric, but WEFT_TRANSPORT is shm");
    }
    fail(Errc::setting,
         "WEFT_TRANSPORT is shm, but the job's ranks are on {} nodes, which share no memory",
         count_nodes());
  }
  return open_network(launcher, job_key, node.member(self).doorbell);
}

std::unique_ptr<Transport> Runtime::open_transport(int context) {
  if (is_all_fabric()) return network->open_transport();
  auto local = std::make_unique<ShmTransport>(
      node, context, settings().single_copy != Settings::SingleCopy::never);
  if (!network) return local;
  return std::make_unique<MixedTransport>(node.members(), std::move(local),
                                          network->open_transport());
}

void Runtime::settle_on_host() {
  HostUse use = survey_host(launcher, node, neighbours(launcher, &Launcher::real_host_of));
  // A caller that waits for its engine thread has to let it run.
  contexts.patience().crowded = use.is_crowded || contexts.engine().is_exclusive();
  contexts.engine().place_on(std::move(use.cores));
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
                     network->describe());
}

}  // namespace weft::impl

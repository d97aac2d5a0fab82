#include "process/launcher.hpp"

#include <unistd.h>

#include <fstream>
#include <map>
#include <thread>
#include <vector>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/host.hpp"
#include "base/own_thread.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "process/cpus.hpp"
#include "process/output.hpp"
#include "process/place.hpp"

namespace weft::impl {
namespace {

class Alone final : public Launcher {
 public:
  void publish(std::string_view name, std::string_view bytes) override {
    published_[std::string{name}] = bytes;
  }
  void fence() override {}
  [[nodiscard]] std::string lookup(Process owner, std::string_view name) override {
    const auto found = published_.find(std::string{name});
    if (owner != self() || found == published_.end()) {
      fail(Errc::system, "process {} has published no '{}'", owner, name);
    }
    return found->second;
  }

  void leave() override {}

  [[nodiscard]] std::optional<int> universe_size() override {
    return static_cast<int>(cpus_of(0).count());
  }
  void spawn(const SpawnRequest& request) override { start_launcher_for(request); }
  [[nodiscard]] bool spawns_here() const override { return true; }

 private:
  std::map<std::string, std::string> published_;
};

std::unique_ptr<Launcher> join(const Place& place) {
  if (const auto* pmi = std::get_if<PmiPlace>(&place)) {
    return join_pmi(pmi->socket, pmi->self, pmi->size);
  }
  if (std::holds_alternative<NoPlace>(place)) return std::make_unique<Alone>();
  std::unique_ptr<Launcher> launcher = join_pmix();
  require_task_for_each_worker(launcher->size());
  return launcher;
}

}  // namespace

void Launcher::locate() {
  hosts_ = map_hosts();
  place_on(settings().nodes);
}

void Launcher::spawn(const SpawnRequest& /*request*/) {
  fail(Errc::spawn, "this job's launcher cannot start processes; weft run, Hydra and PRRTE can");
}

std::string Launcher::broadcast(std::string_view name, const std::function<std::string()>& make) {
  if (self() == 0) publish(name, make());
  fence();
  return lookup(Process{0}, name);
}

std::string Launcher::merge_over_hosts(std::string name, const Merge& merge) {
  constexpr int read_by_all = 8;
  constexpr int fan_in = 64;
  const std::int64_t hosts = hosts_.count_hosts();
  const std::int64_t own = hosts_.host_of(self());
  std::int64_t stride = 1;
  const auto merge_from = [&](std::int64_t first) {
    std::vector<std::string> values;
    for (std::int64_t host = first; host < hosts && values.size() < fan_in; host += stride) {
      values.push_back(lookup(hosts_.first_on(static_cast<int>(host)), name));
    }
    return merge(values);
  };
  for (; stride * read_by_all < hosts; stride *= fan_in, name += '_') {
    if (is_first_on_host() && own % (stride * fan_in) == 0) publish(name + '_', merge_from(own));
    fence();
  }
  return merge_from(0);
}

ProcessMapping Launcher::map_by_names(const std::function<std::string(Process)>& host_name) {
  const std::string text =
      broadcast("hosts", [&] { return ProcessMapping::from_names(size(), host_name).spell(); });
  std::optional<ProcessMapping> mapping = ProcessMapping::parse(text, size());
  if (!mapping) fail(Errc::system, "rank 0 published a damaged list of hosts");
  return *std::move(mapping);
}

void Launcher::barrier_while(Doorbell& doorbell, const std::function<void(Condition)>& serve) {
  struct Outcome {
    std::atomic<bool> is_over = false;
    std::exception_ptr failure;
  };
  const auto outcome = std::make_shared<Outcome>();
  std::thread waiter = start_own_thread("to wait for the launcher", [this, outcome, &doorbell] {
    try {
      barrier();
    } catch (...) {
      outcome->failure = std::current_exception();
    }
    outcome->is_over = true;
    doorbell.ring();
  });
  try {
    serve([&] { return outcome->is_over.load(); });
  } catch (...) {
    waiter.detach();  // the fence may never end
    throw;
  }
  waiter.join();
  if (outcome->failure) std::rethrow_exception(outcome->failure);
}

// The list repeats, or is cut, to fit the job.
void Launcher::place_on(std::span<const int> nodes) {
  if (nodes.empty()) return;
  nodes_ = ProcessMapping::from_list(nodes, size());
  const Group neighbours = on_own_node();
  const Process first = neighbours[Rank{0}];
  for (const Process other : neighbours.members()) {
    if (hosts_.host_of(other) == hosts_.host_of(first)) continue;
    fail(Errc::setting, "WEFT_NODES puts ranks {} and {} on node {}, but their hosts differ", first,
         other, nodes[first % nodes.size()]);
  }
}

std::string host_identity() { return host_name() + ' ' + boot_id(); }

std::unique_ptr<Launcher> reach_launcher() {
  write_output_by_lines();  // the program may have reopened stdout since Weft was loaded
  // Kept, so that a second try after a failure does not find an environment that says "alone".
  static const Place place = find_place();
  static const pid_t holder = ::getpid();
  std::unique_ptr<Launcher> launcher = join(holder == ::getpid() ? place : NoPlace{});
  static const auto program_number = parse_integer<int>(variable(program_number_variable));
  if (launcher->size() > 1 && program_number) launcher->program_number_ = *program_number;
  ::unsetenv(program_number_variable);
  if (const std::string_view word = variable(parentage_variable); !word.empty()) {
    launcher->parentage_ = read_spelling<Parentage>(word);
  }
  launcher->keeps_going_ |= settings().keep_going;
  keep_from_children(place);
  return launcher;
}

std::unique_ptr<Launcher> join_launcher() {
  std::unique_ptr<Launcher> launcher = reach_launcher();
  launcher->locate();
  return launcher;
}

}  // namespace weft::impl

#include "process/launcher.hpp"

#include <unistd.h>

#include <map>
#include <thread>

#include "base/error.hpp"
#include "base/own_thread.hpp"
#include "base/settings.hpp"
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

Group those_below(int size, const auto& is_member) {
  std::vector<Process> members;
  for (int process = 0; process < size; ++process) {
    if (is_member(Process{process})) members.emplace_back(process);
  }
  return Group{std::move(members)};
}

}  // namespace

Group Launcher::on_own_node() const {
  return those_below(size(), [&](Process other) { return host_of(other) == host_of(self()); });
}

Group Launcher::on_real_host_of(Process process) const {
  const int host = real_host_of(process);
  return those_below(size(), [&](Process other) { return real_host_of(other) == host; });
}

std::string Launcher::broadcast(std::string_view name, const std::function<std::string()>& make) {
  if (self() == 0) publish(name, make());
  fence();
  return lookup(Process{0}, name);
}

void Launcher::fence_while(Doorbell& doorbell, const std::function<void(Condition)>& serve) {
  struct Outcome {
    std::atomic<bool> is_over = false;
    std::exception_ptr failure;
  };
  const auto outcome = std::make_shared<Outcome>();
  std::thread waiter = start_own_thread("to wait for the launcher", [this, outcome, &doorbell] {
    try {
      fence();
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

void Launcher::place_on(std::vector<int> nodes) {
  std::map<int, Process> first_on_node;
  for (int rank = 0; !nodes.empty() && rank < size(); ++rank) {
    const int node = nodes[rank % nodes.size()];
    const Process first = first_on_node.try_emplace(node, rank).first->second;
    if (real_host_of(first) == real_host_of(Process{rank})) continue;
    fail(Errc::setting, "WEFT_NODES puts ranks {} and {} on node {}, but their hosts differ", first,
         rank, node);
  }
  nodes_ = std::move(nodes);
}

std::unique_ptr<Launcher> join_launcher() {
  write_output_by_lines();  // the program may have reopened stdout since Weft was loaded
  // Kept, so that a second try after a failure does not find an environment that says "alone".
  static const Place place = find_place();
  static const pid_t holder = ::getpid();
  std::unique_ptr<Launcher> launcher = join(holder == ::getpid() ? place : NoPlace{});
  keep_from_children(place);
  launcher->place_on(settings().nodes);
  return launcher;
}

}  // namespace weft::impl

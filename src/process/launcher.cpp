#include "process/launcher.hpp"

#include <unistd.h>

#include <map>
#include <thread>

#include "base/error.hpp"
#include "base/own_thread.hpp"
#include "base/settings.hpp"
#include "process/abort.hpp"
#include "process/output.hpp"
#include "process/place.hpp"
#include "process/pmi_client.hpp"
#include "process/pmix_client.hpp"

namespace weft::impl {
namespace {

class Alone final : public Launcher {
 public:
  [[nodiscard]] Process self() const override { return Process{0}; }
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] int real_host_of(Process /*process*/) const override { return 0; }
  [[nodiscard]] int program_number() const override { return 0; }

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
  [[noreturn]] void abort(int status) override { abort_process(status); }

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

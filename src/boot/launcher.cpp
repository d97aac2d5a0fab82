// Finds out from the environment who started this process.
#include "boot/launcher.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "boot/pmi_client.hpp"
#include "boot/pmi_line.hpp"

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
  [[noreturn]] void abort(int status) override {
    std::fflush(stdout);
    std::_Exit(abort_status(status));
  }

 private:
  std::map<std::string, std::string> published_;
};

int number_in(const char* variable, int least, int most) {
  const char* const text = std::getenv(variable);
  if (text == nullptr) fail(Errc::system, "PMI_FD is set, but {} is not", variable);
  const auto number = parse_integer<int>(text);
  if (!number || *number < least || *number > most) {
    fail(Errc::system, "{} is '{}', but must be a number from {} to {}", variable, text, least,
         most);
  }
  return *number;
}

/// A place in a job. It belongs to one process, not to that process's children.
struct Place {
  pid_t holder;
  int socket;
  Process self;
  int size;
};

std::optional<Place> take_pmi_place() {
  if (std::getenv("PMI_FD") == nullptr) return std::nullopt;
  const int socket = number_in("PMI_FD", 0, INT_MAX);
  const int size = number_in("PMI_SIZE", 1, INT_MAX);
  const Process self{number_in("PMI_RANK", 0, size - 1)};
  // A descriptor that is close-on-exec was not inherited: it only has the same number.
  struct stat file{};
  if (::fstat(socket, &file) != 0 || !S_ISSOCK(file.st_mode) || ::fcntl(socket, F_GETFD) != 0) {
    fail(Errc::system,
         "PMI_FD is {}, which is not the launcher's socket: have the program that started this one "
         "pass that descriptor on, or unset PMI_FD to run alone",
         socket);
  }
  // Programs that this rank starts are jobs of their own.
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  ::unsetenv("PMI_FD");
  return Place{::getpid(), socket, self, size};
}

std::unique_ptr<Launcher> find_launcher() {
  static const std::optional<Place> place = take_pmi_place();
  if (place && place->holder == ::getpid()) {
    return join_pmi(place->socket, place->self, place->size);
  }
  // Running on would give many jobs of one that look like one job.
  for (const char* const variable : {"PMI_PORT", "PMIX_RANK"}) {
    if (std::getenv(variable) == nullptr) continue;
    fail(Errc::unsupported,
         "{} shows a launcher that does not offer PMI-1 on PMI_FD: start the job with weft run, "
         "Hydra's mpiexec or srun --mpi=pmi2",
         variable);
  }
  return std::make_unique<Alone>();
}

}  // namespace

void Launcher::place_on(std::vector<int> nodes) {
  if (std::ssize(nodes) > size()) {
    fail(Errc::setting, "WEFT_NODES places {} ranks, but the job has {}", nodes.size(), size());
  }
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
  std::unique_ptr<Launcher> launcher = find_launcher();
  launcher->place_on(settings().nodes);
  return launcher;
}

}  // namespace weft::impl

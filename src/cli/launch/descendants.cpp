#include "cli/launch/descendants.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "base/text.hpp"

namespace weft::cli {
namespace {

struct ProcessStatus {
  char state;
  pid_t parent;
};

/// The line reads `pid (name) state parent ...`, and the name may hold any character.
std::optional<ProcessStatus> status_of(pid_t process) {
  std::string line;
  std::getline(std::ifstream{"/proc/" + std::to_string(process) + "/stat"}, line, '\0');
  const auto fields = impl::split(std::string_view{line}.substr(line.rfind(')') + 1), " ");
  if (fields.size() < 2) return std::nullopt;
  return ProcessStatus{fields[0].front(), impl::parse_integer<pid_t>(fields[1]).value_or(0)};
}

std::vector<pid_t> descendants() {
  std::map<pid_t, std::vector<pid_t>> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc", ignored}) {
    const auto pid = impl::parse_integer<pid_t>(entry.path().filename().native());
    if (!pid) continue;
    if (const auto status = status_of(*pid)) children[status->parent].push_back(*pid);
  }
  std::vector<pid_t> found = std::move(children[::getpid()]);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::vector<pid_t> next = std::move(children[found[i]]);
    found.insert(found.end(), next.begin(), next.end());
  }
  return found;
}

/// Collects the children that have ended, and says whether any is left.
bool reap_and_find_children() {
  pid_t pid = 0;
  do {
    pid = ::waitpid(-1, nullptr, WNOHANG);
  } while (pid > 0);
  return pid == 0;
}

}  // namespace

void adopt_orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool is_stopped(pid_t process) {
  const auto status = status_of(process);
  return status && status->state == 'T';
}

void signal_descendants(int signal) {
  for (const pid_t pid : descendants()) ::kill(pid, signal);
}

void kill_descendants() {
  // One may fork between the look and the signal, so look again. One that runs as another user
  // cannot be killed, and is not waited for.
  bool any_killed = true;
  while (any_killed && reap_and_find_children()) {
    any_killed = false;
    for (const pid_t pid : descendants()) any_killed |= ::kill(pid, SIGKILL) == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
}

}  // namespace weft::cli

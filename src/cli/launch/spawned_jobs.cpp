#include "cli/launch/spawned_jobs.hpp"

#include <unistd.h>

#include "process/spawn_request.hpp"

namespace weft::cli {

bool SpawnedJobs::start(const std::string& request) {
  const pid_t launcher = ::fork();
  if (launcher > 0) launchers_.push_back(launcher);
  if (launcher != 0) return launcher > 0;
  ::_exit(exit_status_of([&]() -> int {
    ::dup2(out_.get(), STDOUT_FILENO);
    ::dup2((err_ ? err_ : out_).get(), STDERR_FILENO);
    set_variables(
        {{impl::spawn_request_variable, request}, {"WEFT_KEEP_GOING", keeps_going_ ? "1" : "0"}});
    inheritance_.restore();
    const Words command{impl::weft_command(), "spawn", "job"};
    throw cannot_start(command.front(), try_to_become(command));
  }));
}

void SpawnedJobs::signal(int number) const {
  for (const pid_t launcher : launchers_) ::kill(launcher, number);
}

}  // namespace weft::cli

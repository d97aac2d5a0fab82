#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/host.hpp"
#include "cli/commands.hpp"
#include "cli/devices.hpp"
#include "process/configuration_check.hpp"
#include "runtime/network.hpp"

namespace weft::cli {
namespace {

// A child reads its parent, which Yama allows on the same terms as it does two ranks.
Finding check_cma() {
  ::prctl(PR_SET_PTRACER, ::getppid());
  pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) impl::fail_system("cannot start a process");
  if (child == 0) {
    pid_t seen = 0;
    const iovec here{&seen, sizeof seen};
    const iovec there{&parent, sizeof parent};
    ::_exit(::process_vm_readv(parent, &here, 1, &there, 1, 0) < 0 ? errno : 0);
  }
  int status = 0;
  if (::waitpid(child, &status, 0) < 0) impl::fail_system("cannot wait for a process");
  if (status == 0) return {false, "allowed"};
  return {false, fmt::format("denied ({}), so long messages in a node are copied twice",
                             WIFEXITED(status) ? std::strerror(WEXITSTATUS(status)) : "killed")};
}

}  // namespace

int check_host() {
  // It forks, so it comes before any device is open.
  const Finding cma = check_cma();
  const std::unique_ptr<impl::Launcher> launcher = impl::join_launcher();
  publish_configuration(*launcher);
  publish_host(*launcher);
  launcher->fence();
  const std::uint64_t job_key = check_configuration(*launcher);

  bool has_failed = false;
  const auto report = [&](std::string_view subject, const Finding& finding) {
    fmt::print("rank {} on {}: {} {}: {}\n", launcher->self(), impl::host_name(),
               finding.is_failure ? "FAILED" : "ok", subject, finding.text);
    std::fflush(stdout);
    has_failed |= finding.is_failure;
  };
  report("cross-memory attach", cma);
  check_network(*launcher, job_key, report);
  launcher->fence();  // a launcher may end the job at the first failure, before all have reported
  launcher->leave();
  return has_failed ? 1 : 0;
}

}  // namespace weft::cli

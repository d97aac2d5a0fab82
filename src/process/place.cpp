#include "process/place.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <functional>
#include <string>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "process/python.hpp"
#include "process/spawn_request.hpp"

namespace weft::impl {
namespace {

// Where launchers count the tasks that they start side by side. SLURM_NTASKS is not here: a batch
// script and salloc's shell have it too.
constexpr std::array task_counts{"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE",
                                 "MV2_COMM_WORLD_SIZE"};

// Holds the `launch_signature` of a rank for its children, to which those counts do not apply.
constexpr const char* parent_launch = "_WEFT_PARENT_LAUNCH";

constexpr std::string_view remedy =
    "start the job with srun --mpi=pmix (or --mpi=pmi2), prterun, Hydra's mpiexec or weft run";

bool is_set(const char* name) { return !variable(name).empty(); }

/// Other tools set WORLD_SIZE too, often in a batch script.
int torchrun_workers() {
  return is_set("TORCHELASTIC_RUN_ID") ? parse_integer<int>(variable("WORLD_SIZE")).value_or(1) : 1;
}

/// Hashed, so that it needs no quoting.
std::string launch_signature() {
  std::string text = fmt::format("{}.{}", variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"));
  for (const char* const name : task_counts) text += fmt::format(",{}", variable(name));
  text += fmt::format(",{},{}", variable("TORCHELASTIC_RUN_ID"), torchrun_workers());
  return std::to_string(std::hash<std::string>{}(text));
}

int number_in(const char* name, int least, int most) {
  if (!is_set(name)) fail(Errc::system, "PMI_FD is set, but {} is not", name);
  const auto number = parse_integer<int>(variable(name));
  if (!number || *number < least || *number > most) {
    fail(Errc::system, "{} is '{}', but must be a number from {} to {}", name, variable(name),
         least, most);
  }
  return *number;
}

bool has_pmi_socket() { return offered_pmi_socket() >= 0; }

PmiPlace pmi_place() {
  const int socket = number_in("PMI_FD", 0, INT_MAX);
  const int size = number_in("PMI_SIZE", 1, INT_MAX);
  const Process self{number_in("PMI_RANK", 0, size - 1)};
  if (!has_pmi_socket()) {
    fail(Errc::system,
         "PMI_FD is {}, which is not the launcher's socket: have the program that started this one "
         "pass that descriptor on, or {}",
         socket, remedy);
  }
  return {socket, self, size};
}

bool has_pmix_server() {
  // Slurm's namespaces end in the number of their step. Those of an outer step are stale.
  const std::string_view name = variable("PMIX_NAMESPACE");
  const bool is_stale = name.starts_with("slurm.pmix.") && is_set("SLURM_STEP_ID") &&
                        name.substr(name.rfind('.') + 1) != variable("SLURM_STEP_ID");
  return is_set("PMIX_RANK") && !is_stale;
}

void refuse_many_tasks() {
  if (variable(parent_launch) == launch_signature()) return;
  require_task_for_each_worker(1);
  for (const char* const name : task_counts) {
    if (parse_integer<int>(variable(name)).value_or(1) <= 1) continue;
    fail(Errc::unsupported, "{} is {}, but the launcher offers its tasks neither PMIx nor PMI: {}",
         name, variable(name), remedy);
  }
}

}  // namespace

int offered_pmi_socket() {
  const int socket = parse_integer<int>(variable("PMI_FD")).value_or(-1);
  struct stat file{};
  const bool is_socket = ::fstat(socket, &file) == 0 && S_ISSOCK(file.st_mode);
  // A descriptor that is close-on-exec was not inherited: it only has the same number.
  return is_socket && ::fcntl(socket, F_GETFD) == 0 ? socket : -1;
}

void require_task_for_each_worker(int tasks) {
  const int workers = torchrun_workers();
  if (workers <= 1 || workers == tasks) return;
  fail(Errc::unsupported,
       "TORCHELASTIC_RUN_ID is set and WORLD_SIZE is {}, but torchrun offers its workers neither "
       "PMIx nor PMI: use PyTorch's back end \"weft\", or {}",
       workers, remedy);
}

Place find_place() {
  // A socket does not pass through a launcher as variables do, so an open socket is the innermost
  // launcher's.
  if (has_pmi_socket()) return pmi_place();
  if (is_set("PMI_PORT")) {
    fail(Errc::unsupported, "PMI_PORT shows a launcher that does not offer PMI on PMI_FD: {}",
         remedy);
  }
  if (has_pmix_server()) return PmixPlace{};
  if (is_set("PMI_FD")) return pmi_place();  // which says what is wrong with it
  refuse_many_tasks();
  return NoPlace{};
}

void keep_from_children(const Place& place) {
  if (std::holds_alternative<NoPlace>(place)) return;
  if (const auto* pmi = std::get_if<PmiPlace>(&place)) ::fcntl(pmi->socket, F_SETFD, FD_CLOEXEC);
  // Python has a copy of the environment, which it often gives to children.
  for (const char* const name :
       {"PMI_FD", "PMI_PORT", "PMIX_RANK", "PMI_SPAWNED", parentage_variable}) {
    ::unsetenv(name);
    run_in_python(fmt::format("del os.environ['{}']", name));
  }
  const std::string signature = launch_signature();
  ::setenv(parent_launch, signature.c_str(), 1);
  run_in_python(fmt::format("os.environ['{}'] = '{}'", parent_launch, signature));
}

}  // namespace weft::impl

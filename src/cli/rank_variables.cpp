#include "cli/rank_variables.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "base/environment.hpp"
#include "base/file_descriptor.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "process/place.hpp"

namespace weft::cli {
namespace {

using impl::variable;

/// Lists what Weft has set, as `NAME=value`, so that a job inside a rank can tell it from the
/// user's.
constexpr const char* exported_variable = "_WEFT_EXPORTED";

std::string text_of(const char* name) { return std::string{variable(name)}; }

void export_for_pytorch(const RankPlace& place) {
  const std::string inherited = text_of(exported_variable);
  const std::vector<std::string_view> outer = impl::split(inherited, " ");
  std::string exported;
  for (const auto& [name, value] : {std::pair{"RANK", place.rank},
                                    {"WORLD_SIZE", place.size},
                                    {"LOCAL_RANK", place.local_rank},
                                    {"LOCAL_WORLD_SIZE", place.local_size},
                                    {"MASTER_ADDR", place.master_address},
                                    {"MASTER_PORT", place.master_port}}) {
    const bool is_wefts =
        std::ranges::count(outer, fmt::format("{}={}", name, variable(name))) != 0;
    if (std::getenv(name) != nullptr && !is_wefts) continue;
    if (!value.empty()) ::setenv(name, value.c_str(), 1);
    if (is_wefts || !value.empty()) exported += fmt::format("{}={} ", name, variable(name));
  }
  if (!exported.empty()) ::setenv(exported_variable, exported.c_str(), 1);
}

/// Ranks that cannot talk yet derive it from what names their job. It is below the ports that Linux
/// gives to outgoing connections.
std::string port_for(const std::string& job) {
  return std::to_string(20'000 + std::hash<std::string>{}(job) % 10'000);
}

/// Slurm counts the tasks of a step's nodes as in `4(x2),3`.
std::string tasks_on_slurm_node() {
  int node = impl::parse_integer<int>(variable("SLURM_NODEID")).value_or(0);
  for (const std::string_view run : impl::split(variable("SLURM_STEP_TASKS_PER_NODE"), ",")) {
    const auto words = impl::split(run, "(x)");
    node -= words.size() > 1 ? impl::parse_integer<int>(words[1]).value_or(1) : 1;
    if (node < 0 && !words.empty()) return std::string{words[0]};
  }
  return {};
}

/// It lists them as in `rack[1-2]n[07,09],login`.
std::string first_slurm_node() {
  if (variable("SLURM_DISTRIBUTION") == "arbitrary") return {};  // rank 0 may be on any
  std::string name;
  bool is_in_brackets = false;
  bool has_first_number = false;
  for (const char letter : variable("SLURM_STEP_NODELIST")) {
    if (letter == '[' || letter == ']') {
      is_in_brackets = letter == '[';
      has_first_number = false;
    } else if (is_in_brackets && (letter == ',' || letter == '-')) {
      has_first_number = true;
    } else if (letter == ',') {
      break;
    } else if (!has_first_number) {
      name += letter;
    }
  }
  return name;
}

/// The process that has started this host's ranks.
std::string hydra_proxy() {
  ucred peer{};
  socklen_t length = sizeof peer;
  ::getsockopt(impl::offered_pmi_socket(), SOL_SOCKET, SO_PEERCRED, &peer, &length);
  return std::to_string(peer.pid);
}

/// Hydra and PRRTE do not say where rank 0 runs, which matters only on several hosts.
RankPlace with_master_if_here(RankPlace place, const std::string& job) {
  if (place.size != place.local_size) return place;
  place.master_address = "127.0.0.1";
  place.master_port = port_for(job);
  return place;
}

}  // namespace

void export_place(const RankPlace& place) {
  for (const auto& [name, value] : {std::pair{"OMPI_COMM_WORLD_RANK", place.rank},
                                    {"OMPI_COMM_WORLD_SIZE", place.size},
                                    {"OMPI_COMM_WORLD_LOCAL_RANK", place.local_rank},
                                    {"OMPI_COMM_WORLD_NODE_RANK", place.local_rank},
                                    {"OMPI_COMM_WORLD_LOCAL_SIZE", place.local_size},
                                    {"MPI_LOCALRANKID", place.local_rank},
                                    {"MPI_LOCALNRANKS", place.local_size}}) {
    if (!value.empty()) ::setenv(name, value.c_str(), 1);
  }
  export_for_pytorch(place);
}

bool is_under_hydra() {
  return !variable("PMI_SIZE").empty() && !variable("MPI_LOCALNRANKS").empty();
}

RankPlace place_from_launcher() {
  if (is_under_hydra()) {
    return with_master_if_here({text_of("PMI_RANK"), text_of("PMI_SIZE"),
                                text_of("MPI_LOCALRANKID"), text_of("MPI_LOCALNRANKS")},
                               hydra_proxy());
  }
  if (!variable("OMPI_COMM_WORLD_SIZE").empty()) {
    return with_master_if_here(
        {text_of("OMPI_COMM_WORLD_RANK"), text_of("OMPI_COMM_WORLD_SIZE"),
         text_of("OMPI_COMM_WORLD_LOCAL_RANK"), text_of("OMPI_COMM_WORLD_LOCAL_SIZE")},
        text_of("PMIX_NAMESPACE"));
  }
  if (variable("SLURM_STEP_NUM_TASKS").empty()) return {};
  return {
      text_of("SLURM_PROCID"),  text_of("SLURM_STEP_NUM_TASKS"),
      text_of("SLURM_LOCALID"), tasks_on_slurm_node(),
      first_slurm_node(),       port_for(text_of("SLURM_JOB_ID") + "." + text_of("SLURM_STEP_ID"))};
}

void export_master(const std::string& host) {
  const bool is_loopback = host == "localhost" || host == "::1" || host.starts_with("127.");
  export_for_pytorch({.master_address = is_loopback ? impl::host_name() : host,
                      .master_port = port_for(std::to_string(::getpid()))});
}

std::string find_free_port() {
  const impl::FileDescriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address{.sin_family = AF_INET};
  socklen_t length = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  const bool is_bound = ::bind(socket.get(), generic, length) == 0 &&
                        ::getsockname(socket.get(), generic, &length) == 0;
  return is_bound ? std::to_string(ntohs(address.sin_port)) : "";
}

}  // namespace weft::cli

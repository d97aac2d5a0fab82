// `weft info`: what a job started from here would get.
#include <unistd.h>

#include "base/installation.hpp"
#include "base/settings.hpp"
#include "base/version.hpp"
#include "cli/commands.hpp"
#include "cli/devices.hpp"
#include "cli/launch/binding.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::cli {
namespace {

void print_path(std::string_view what, const std::string& path) {
  fmt::print("{:11}{}{}\n", what, path, ::access(path.c_str(), F_OK) == 0 ? "" : " (absent)");
}

void print_installation() {
  const std::string prefix = impl::installation_prefix();
  fmt::print("Weft {}\n", impl::version);
  print_path("prefix:", prefix);
  print_path("library:", prefix + "/lib/libweft.so.0");
  print_path("headers:", prefix + "/include");
  print_path("mpiexec:", fmt::format("{}{}/bin", prefix, impl::mpi_home));
  print_path("site file:", impl::site_file());
  const Binding all = divide(available_cores(), 1, std::nullopt).front();
  fmt::print("{:11}{} (CPUs {})\n", "cores:", all.cores, as_ranges(all.cpus));
}

void print_settings() {
  for (const impl::SettingRow& row : impl::settings().rows()) {
    fmt::print("{}={} ({})\n    {}\n    Takes {}; the default is {}.\n", row.name, row.value,
               row.source, row.meaning, row.valid, row.fallback);
  }
}

void print_algorithms() {
  for (const impl::Collective kind : impl::all_collectives()) {
    for (const impl::Algorithm& each : algorithms_of(kind)) {
      fmt::print("{}={}\n", name_of(kind), each.name);
    }
  }
}

void print_unsupported() {
  static constexpr const char* lines[]{
#define ABSENT(name) "  " #name,
      "Extensions of MPICH:",
#include "mpi/abi/mpich/extensions.def"
      "Extensions of Open MPI:",
#include "mpi/abi/open_mpi/extensions.def"
  };
  for (const char* const line : lines) fmt::print("{}\n", line);
  fmt::print(
      "Each of these gives MPI_ERR_UNSUPPORTED_OPERATION. Weft has every function of MPI 4.1.\n"
      "Buffers must be in host memory: there is no support for GPU buffers.\n");
}

}  // namespace

int info(Options& options) {
  bool list_settings = false;
  options.flag("--settings", list_settings, "List each setting, its value and where that is from");
  bool list_algorithms = false;
  options.flag("--algorithms", list_algorithms, "List each value that WEFT_ALGORITHM accepts");
  bool list_unsupported = false;
  options.flag("--unsupported", list_unsupported, "List other MPIs' extensions that Weft lacks");
  bool check = false;
  options.flag(
      "--check", check,
      "Test the network, cross-memory attach and locked memory, on each rank of a launcher");
  options.parse();
  if (check) return check_host();
  if (list_algorithms) print_algorithms();
  if (list_unsupported) print_unsupported();
  if (list_algorithms || list_unsupported) return 0;
  impl::job_policy();  // refuses a bad WEFT_ALGORITHM or tuning file
  if (list_settings) {
    print_settings();
  } else {
    print_installation();
    print_devices();
  }
  for (const std::string& warning : impl::settings().warnings()) impl::log_line("{}", warning);
  return 0;
}

}  // namespace weft::cli

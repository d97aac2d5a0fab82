// Spawning, ports and published names.
#include <algorithm>
#include <filesystem>
#include <mutex>
#include <numeric>

#include "base/text.hpp"
#include "comm/dynamic/names.hpp"
#include "comm/dynamic/ports.hpp"
#include "comm/dynamic/spawn.hpp"
#include "comm/job.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "runtime/membership.hpp"

namespace weft::mpi {
namespace {

std::optional<std::string> hint_in(MPI_Info info, std::string_view key) {
  const Info* const hints = convert<const Info*>(info, "info");
  return hints != nullptr ? hints->get(key) : std::nullopt;
}

/// One `NAME=value` to a line, as Open MPI has it.
auto variables_in(const std::string& lines) {
  std::vector<std::pair<std::string, std::string>> variables;
  for (const std::string_view line : impl::split(lines, "\n")) {
    const std::size_t sign = line.find('=');
    if (sign == 0 || sign == std::string_view::npos)
      fail(Errc::argument, "env has \"{}\", which is not NAME=value", line);
    variables.emplace_back(line.substr(0, sign), line.substr(sign + 1));
  }
  return variables;
}

impl::SpawnedProgram program_of(const char* command, char** argv, int maxprocs, MPI_Info info) {
  if (maxprocs <= 0) fail(Errc::argument, "maxprocs is {}, but must be positive", maxprocs);
  const std::string folder =
      std::filesystem::absolute(hint_in(info, "wdir").value_or(".")).lexically_normal();
  impl::SpawnedProgram program{{impl::find_program(not_null(command, "command"), folder,
                                                   hint_in(info, "path").value_or(""))},
                               maxprocs,
                               folder,
                               hint_in(info, "host").value_or(""),
                               variables_in(hint_in(info, "env").value_or(""))};
  for (; argv != MPI_ARGV_NULL && *argv != nullptr; ++argv) program.command.emplace_back(*argv);
  return program;
}

/// After a failure only the root knows how many codes there are.
void spawn_with(const Comm& comm, Rank root, MPI_Comm& intercomm, int* errcodes,
                std::span<const int> root_maxprocs,
                const std::function<std::vector<impl::SpawnedProgram>()>& ask) {
  const auto set_codes = [&](std::int64_t count, int code) {
    if (errcodes != MPI_ERRCODES_IGNORE) std::fill_n(errcodes, count, code);
  };
  intercomm = MPI_COMM_NULL;
  impl::require_joined();
  try {
    const impl::CommunicatorPtr made = impl::spawn(comm.require_intra(), root, ask);
    set_codes(made->peers().size(), MPI_SUCCESS);
    intercomm = comm.adopt_child(made);
  } catch (const Error& error) {
    if (error.code() == Errc::spawn) {
      set_codes(std::reduce(root_maxprocs.begin(), root_maxprocs.end(), std::int64_t{0}),
                MPI_ERR_SPAWN);
    }
    throw;
  }
}

impl::PortArguments port_arguments(const char* port_name, MPI_Info info) {
  impl::PortArguments arguments{not_null(port_name, "port_name")};
  if (const std::optional<std::string> given = hint_in(info, "timeout")) {
    const std::optional<int> seconds = impl::parse_integer<int>(*given);
    if (!seconds || *seconds <= 0)
      fail(Errc::argument, "timeout is \"{}\", which is no number of seconds", *given);
    arguments.limit = std::chrono::seconds{*seconds};
  }
  return arguments;
}

impl::ServiceName service_of(std::string_view service_name, MPI_Info info) {
  impl::require_joined();
  return {service_name, hint_in(info, "scope")};
}

}  // namespace

WEFT_MPI(MPI_Comm_spawn, const char* command, char** argv, int maxprocs, MPI_Info info, Rank root,
         const Comm& comm, MPI_Comm& intercomm, int* errcodes) {
  spawn_with(comm, root, intercomm, errcodes, {&maxprocs, root == comm.core().rank() ? 1U : 0U},
             [&] { return std::vector{program_of(command, argv, maxprocs, info)}; });
}

WEFT_MPI(MPI_Comm_spawn_multiple, int count, char** commands, char*** argvs, const int* maxprocs,
         const MPI_Info* infos, Rank root, const Comm& comm, MPI_Comm& intercomm, int* errcodes) {
  const bool has_counts = root == comm.core().rank() && count > 0 && maxprocs != nullptr;
  spawn_with(comm, root, intercomm, errcodes,
             {maxprocs, has_counts ? static_cast<std::size_t>(count) : 0}, [&] {
               if (count <= 0) fail(Errc::argument, "count is {}, but must be positive", count);
               std::vector<impl::SpawnedProgram> programs(count);
               for (int index = 0; index < count; ++index) {
                 programs[index] = program_of(
                     not_null(commands, "commands")[index],
                     argvs != MPI_ARGVS_NULL ? argvs[index] : MPI_ARGV_NULL,
                     not_null(maxprocs, "maxprocs")[index], not_null(infos, "infos")[index]);
               }
               return programs;
             });
}

WEFT_MPI(MPI_Comm_get_parent, MPI_Comm& parent) {
  static constinit std::mutex mutex;
  static auto& adopted = *new std::weak_ptr<Comm>;
  const std::lock_guard lock{mutex};
  if (const impl::CommunicatorPtr core = impl::take_parent()) {
    Comm::adopt(core).rename("MPI_COMM_PARENT");
    adopted = Comm::of(*core);
  }
  const std::shared_ptr<Comm> comm = adopted.lock();
  parent = comm && Comm::table.find(comm->handle()) == comm.get() ? comm->handle() : MPI_COMM_NULL;
}

WEFT_MPI(MPI_Open_port, [[maybe_unused]] const Info* info, char* port_name) {
  not_null(port_name, "port_name");
  write_text(impl::open_port(), port_name, MPI_MAX_PORT_NAME, "port_name");
}

WEFT_MPI(MPI_Close_port, std::string_view port_name) { impl::close_port(port_name); }

WEFT_MPI(MPI_Comm_accept, const char* port_name, MPI_Info info, Rank root, const Comm& comm,
         MPI_Comm& newcomm) {
  newcomm = MPI_COMM_NULL;
  impl::require_joined();
  newcomm = comm.adopt_child(impl::accept_at_port(comm.require_intra(), root,
                                                  [&] { return port_arguments(port_name, info); }));
}

WEFT_MPI(MPI_Comm_connect, const char* port_name, MPI_Info info, Rank root, const Comm& comm,
         MPI_Comm& newcomm) {
  newcomm = MPI_COMM_NULL;
  impl::require_joined();
  newcomm = comm.adopt_child(impl::connect_to_port(
      comm.require_intra(), root, [&] { return port_arguments(port_name, info); }));
}

WEFT_MPI(MPI_Comm_join, int fd, MPI_Comm& intercomm) {
  intercomm = MPI_COMM_NULL;
  impl::require_joined();
  Comm& made = Comm::adopt(impl::join_by_socket(
      *impl::create_in_session(impl::Group::range(impl::own_process(), 1), Tag{0}), fd));
  if (const Comm* const self = Comm::table.find(MPI_COMM_SELF)) made.inherit_errhandler(*self);
  intercomm = made.handle();
}

WEFT_MPI(MPI_Publish_name, std::string_view service_name, MPI_Info info,
         std::string_view port_name) {
  if (port_name.size() >= MPI_MAX_PORT_NAME)
    fail(MPI_ERR_PORT, "port_name has {} characters, more than any port's", port_name.size());
  impl::publish_name(service_of(service_name, info), std::string{port_name});
}

WEFT_MPI(MPI_Unpublish_name, std::string_view service_name, MPI_Info info,
         std::string_view port_name) {
  impl::unpublish_name(service_of(service_name, info), std::string{port_name});
}

WEFT_MPI(MPI_Lookup_name, std::string_view service_name, MPI_Info info, char* port_name) {
  write_text(impl::look_up_name(service_of(service_name, info)), port_name, MPI_MAX_PORT_NAME,
             "port_name");
}

}  // namespace weft::mpi

#include "comm/dynamic/spawn.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "base/environment.hpp"
#include "base/file_offer.hpp"
#include "base/host.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "comm/calls/addressing.hpp"
#include "comm/dynamic/guests.hpp"
#include "comm/dynamic/meeting.hpp"
#include "comm/dynamic/ports.hpp"
#include "comm/job_state.hpp"

namespace weft::impl {
namespace {

/// An arena lies far into the file, past any `ulimit -f`.
bool may_share_node(const Launcher& launcher) {
  rlimit file_size{};
  ::getrlimit(RLIMIT_FSIZE, &file_size);
  return launcher.spawns_here() && !settings().is_all_network() &&
         file_size.rlim_cur == RLIM_INFINITY;
}

void require_this_host(const std::string& host) {
  if (host.empty() || host == "localhost" || host == host_name()) return;
  fail(Errc::spawn, "weft run starts processes only on this host, and not on {}", host);
}

/// The root's part in a spawn.
class Delivery {
 public:
  explicit Delivery(std::vector<SpawnedProgram> programs) {
    if (may_share_node(job_.launcher)) offer_.emplace(job_.node.file().descriptor());
    for (SpawnedProgram& program : programs) {
      if (job_.launcher.spawns_here()) require_this_host(program.host);
      // The children would write over their parents' files.
      program.environment.insert(program.environment.begin(),
                                 {{"WEFT_TRACE", "none"}, {"WEFT_PROFILE", "none"}});
    }
    job_.launcher.spawn({std::move(programs),
                         {port_.name(), job_.family, offer_ ? offer_->ticket() : "",
                          processes().node_of(job_.self)}});
  }

  std::string swap(const std::string& own) {
    if (!line_) line_ = await_children();
    return line_->swap(own);
  }

  /// Children that have come and failed are about to end. Their launcher has to be told that this
  /// is known, or it would end the parents too.
  void take_report_of_end() try {
    constexpr std::chrono::seconds time_to_end{5};
    if (!std::exchange(line_, std::nullopt) || !job_.launcher.spawns_here()) return;
    port_.accept(time_to_end, [] {});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): that is the report
  }

 private:
  Line await_children() {
    const std::chrono::seconds limit = settings().join_timeout;
    std::optional<Line> line = port_.accept(limit, [&] {
      if (offer_) offer_->serve({});
    });
    if (line) return *std::move(line);
    fail(Errc::spawn, "the processes have not joined within {} s; see WEFT_JOIN_TIMEOUT",
         limit.count());
  }

  JobState& job_ = job_state();
  Port port_{job_.launcher.spawns_here() ? Port::Callers::on_this_host : Port::Callers::anywhere};
  std::optional<FileOffer> offer_;
  std::optional<Line> line_;
};

}  // namespace

CommunicatorPtr spawn(Communicator& local, Rank root,
                      const std::function<std::vector<SpawnedProgram>()>& ask) {
  if (!is_peer(local, root)) refuse_rank(Errc::root, "root", root, local);
  dismiss_exited_guests();
  std::optional<Delivery> delivery;
  try {
    return meet(local, root, [&](const std::string& own) {
      if (!delivery) delivery.emplace(ask());
      return delivery->swap(own);
    });
  } catch (const Error& error) {
    if (delivery) delivery->take_report_of_end();
    local.failure.require_none();
    const Errc code = error.code();
    if (code == Errc::argument || code == Errc::communicator || code == Errc::memory) throw;
    throw Error{Errc::spawn, error.what()};
  }
}

CommunicatorPtr meet_parents(Communicator& world, const Parentage& parentage) {
  return connect_to_port(world, Rank{0}, [&] { return PortArguments{parentage.port}; });
}

std::string find_program(const std::string& name, const std::string& folder,
                         const std::string& search) {
  namespace fs = std::filesystem;
  const bool is_path = name.find('/') != std::string::npos;
  std::vector<fs::path> folders;
  const std::string all = is_path ? "" : fmt::format("{}:{}", search, variable("PATH"));
  for (const std::string_view entry : split(all, ":")) folders.emplace_back(entry);
  folders.insert(folders.end(), {folder, "."});
  for (const fs::path& one : folders) {
    std::error_code ignored;
    const fs::path path = fs::absolute(one / name, ignored);
    if (fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0) return path;
  }
  fail(Errc::spawn, "cannot run '{}': there is no such program{}", name, is_path ? "" : " in PATH");
}

}  // namespace weft::impl

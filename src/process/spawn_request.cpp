#include "process/spawn_request.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include <array>

#include "base/error.hpp"
#include "base/hex.hpp"
#include "base/installation.hpp"

namespace weft::impl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeName, job, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpawnedProgram, command, ranks, folder, host, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parentage, port, family, ticket, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpawnRequest, programs, parentage)

// Unlike JSON, MessagePack takes strings that are not UTF-8.
template <class Part>
std::string spell(const Part& part) {
  std::string bytes;
  nlohmann::json::to_msgpack(part, bytes);
  if (2 * bytes.size() > longest_spawn_request) {
    fail(Errc::spawn, "the commands, arguments and variables take {} bytes, and the limit is {}",
         bytes.size(), longest_spawn_request / 2);
  }
  return to_hex(bytes);
}

template <class Part>
Part read_spelling(std::string_view word) try {
  return nlohmann::json::from_msgpack(from_hex(word, "the launcher")).get<Part>();
} catch (const nlohmann::json::exception&) {
  fail(Errc::system, "the launcher has damaged a request to spawn");
}

template std::string spell(const SpawnedProgram&);
template std::string spell(const Parentage&);
template std::string spell(const SpawnRequest&);
template SpawnedProgram read_spelling(std::string_view);
template Parentage read_spelling(std::string_view);
template SpawnRequest read_spelling(std::string_view);

std::string weft_command() { return installation_prefix() + "/bin/weft"; }

std::vector<std::string> command_for_rank_of(const SpawnedProgram& program) {
  constexpr std::size_t longest_argument = 512;  // a line of PMI has room for it
  const std::string word = spell(program);
  std::vector<std::string> command{weft_command(), "spawn", "rank"};
  for (std::size_t start = 0; start < word.size(); start += longest_argument) {
    command.push_back(word.substr(start, longest_argument));
  }
  return command;
}

// That launcher detaches itself, so that the program meets no child that it has not started.
void start_launcher_for(const SpawnRequest& request) {
  std::string setting = fmt::format("{}={}", spawn_request_variable, spell(request));
  std::vector<char*> environment{setting.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  environment.push_back(nullptr);
  const std::string path = weft_command();
  const std::array<const char*, 4> arguments{path.c_str(), "spawn", "detached", nullptr};
  pid_t launcher = 0;
  errno = ::posix_spawn(&launcher, path.c_str(), nullptr, nullptr,
                        const_cast<char* const*>(arguments.data()), environment.data());
  if (errno != 0) fail_system("cannot run {}", path);
  int status = 0;  // and so it stays, if the program's handler of SIGCHLD reaps the child
  TEMP_FAILURE_RETRY(::waitpid(launcher, &status, 0));
  if (status != 0) fail(Errc::spawn, "{} could not start the job's launcher", path);
}

}  // namespace weft::impl

// What a rank asks of its launcher to start another job, and what it tells that job. Both travel as
// one word, which every launcher passes on unchanged.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "process/process.hpp"

namespace weft::impl {

/// One of the new job's programs, which consecutive ranks run.
struct SpawnedProgram {
  /// The first word is the program's full path.
  std::vector<std::string> command;
  int ranks = 0;
  std::string folder;
  /// Empty for any.
  std::string host;
  std::vector<std::pair<std::string, std::string>> environment;
};

/// It holds secrets, so it is never put on a command line.
struct Parentage {
  /// At which the parent waits.
  std::string port;
  /// Shared by a job and its descendants, who see each other's published names.
  std::string family;
  /// For `take_offered_file`. Empty unless the children may share the memory of the parent's node.
  std::string ticket;
  NodeName node;
};

struct SpawnRequest {
  std::vector<SpawnedProgram> programs;
  Parentage parentage;
};

/// Where a spawned process finds its parentage, and `weft spawn` its request.
inline constexpr const char* parentage_variable = "_WEFT_PARENT";
inline constexpr const char* spawn_request_variable = "_WEFT_SPAWN";
/// The kernel takes no longer variable.
inline constexpr std::size_t longest_spawn_request = 128'000;

// A `Part` is one of the three above.
template <class Part>
std::string spell(const Part& part);
/// Throws `Errc::system` for a word that is damaged.
template <class Part>
Part read_spelling(std::string_view word);

/// The `weft` command of this installation.
std::string weft_command();
/// What any launcher is to run for a rank of the program.
std::vector<std::string> command_for_rank_of(const SpawnedProgram& program);
/// For a process that has no launcher: starts one for the children, on this host.
void start_launcher_for(const SpawnRequest& request);

}  // namespace weft::impl

// Usage: spawning SCENARIO [ARGUMENT...]. The scenarios start each other, or meet at a port whose
// name they leave in the file `port`.
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include "recovery/scenarios.hpp"

namespace weft::test {
namespace {

constexpr MPI_Comm world = MPI_COMM_WORLD;

using PortName = std::array<char, MPI_MAX_PORT_NAME>;

std::vector<char*> command;

MPI_Info info_of(const std::map<std::string, std::string>& hints) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
  return info;
}

MPI_Comm spawn(std::string scenario, int count, MPI_Comm parents = world) {
  std::array<char*, 2> arguments{scenario.data(), nullptr};
  std::vector<int> codes(count, -1);
  MPI_Comm children = MPI_COMM_NULL;
  require_success(MPI_Comm_spawn(command[0], arguments.data(), count, MPI_INFO_NULL,
                                 size_of(parents) - 1, parents, &children, codes.data()));
  require(std::ranges::count(codes, MPI_SUCCESS) == count);
  return children;
}

MPI_Comm parents() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_get_parent(&comm);
  if (comm != MPI_COMM_NULL) MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  return comm;
}

MPI_Comm merge(MPI_Comm across) {
  MPI_Comm all = MPI_COMM_NULL;
  require_success(MPI_Intercomm_merge(across, 0, &all));
  return all;
}

void use_window(MPI_Comm all) {
  int cell = -1;
  const int rank = rank_in(all);
  MPI_Win window = MPI_WIN_NULL;
  require_success(MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, all, &window));
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, size_of(all) - 1 - rank, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  require(cell == size_of(all) - 1 - rank);
}

/// Both sides call it. Returns how many of them share this process's node.
int work_together_and_part(MPI_Comm across) {
  int others = 0;
  MPI_Comm_remote_size(across, &others);
  require(sum_over(across, 1) == others);
  MPI_Comm all = merge(across);
  std::vector<int> ones(1 << 18, 1);
  require_success(MPI_Allreduce(MPI_IN_PLACE, ones.data(), static_cast<int>(ones.size()), MPI_INT,
                                MPI_SUM, all));
  require(std::ranges::count(ones, size_of(across) + others) == std::ssize(ones));
  use_window(all);
  MPI_Comm node = MPI_COMM_NULL;
  require_success(MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  const int neighbours = size_of(node);
  for (MPI_Comm* const comm : {&node, &all, &across}) require_success(MPI_Comm_disconnect(comm));
  return neighbours;
}

void say_once(const std::string& text) {
  if (rank_in(world) == 0) std::puts(text.c_str());
}

void parent() {
  require(parents() == MPI_COMM_NULL);
  int* universe = nullptr;
  int is_set = 0;
  MPI_Comm_get_attr(world, MPI_UNIVERSE_SIZE, static_cast<void*>(&universe), &is_set);
  if (is_set != 0) say_once("the universe has " + std::to_string(*universe));
  say_once(std::to_string(work_together_and_part(spawn("child", 3))) + " share a node");
}

void child() {
  work_together_and_part(parents());
  require(parents() == MPI_COMM_NULL);
}

/// The grandparents and grandchildren meet only through those between them.
void generation(int depth) {
  MPI_Comm all = depth == 0 ? world : merge(parents());
  for (int next = depth + 1; next < 3; ++next) {
    all = merge(spawn(next == 1 ? "second" : "third", 2, all));
  }
  use_window(all);
  if (depth == 0) say_once(std::to_string(size_of(all)) + " in the family");
}

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
}

void many_times() {
  for (int time = 0; time < 5; ++time) work_together_and_part(spawn("child", 2));
  const std::ptrdiff_t before = open_descriptors();
  for (int time = 0; time < 30; ++time) work_together_and_part(spawn("child", 2));
  require(open_descriptors() < before + 20);
}

void several_programs() {
  std::filesystem::create_directory("else where");
  std::string scenario = "tell";
  std::string odd = "a b;$c=\"d\"";
  std::array<char*, 3> first{scenario.data(), odd.data(), nullptr};
  std::array<char*, 2> second{scenario.data(), nullptr};
  std::array programs{command[0], command[0]};
  std::array arguments{first.data(), second.data()};
  const std::array counts{1, 1};
  const std::array infos{info_of({{"wdir", "else where"}}), info_of({{"env", "COLOUR=deep red"}})};
  MPI_Comm children = MPI_COMM_NULL;
  require_success(MPI_Comm_spawn_multiple(2, programs.data(), arguments.data(), counts.data(),
                                          infos.data(), 0, world, &children, MPI_ERRCODES_IGNORE));
}

void tell() {
  int* number = nullptr;
  int is_set = 0;
  MPI_Comm_get_attr(world, MPI_APPNUM, static_cast<void*>(&number), &is_set);
  const char* const colour = std::getenv("COLOUR");
  std::printf("program %d in %s has %s\n", *number,
              std::filesystem::current_path().filename().c_str(),
              colour != nullptr ? colour : command[2]);
}

/// Spawns the rest of the command line, which must fail. The job is then as good as before.
void fail_to_spawn() {
  std::array codes{0, 0};
  MPI_Comm children = world;
  const int code =
      MPI_Comm_spawn(command[2], &command[3], 2, MPI_INFO_NULL, 0, world, &children, codes.data());
  require_class(code, MPI_ERR_SPAWN);
  require(children == MPI_COMM_NULL && (rank_in(world) != 0 || codes[1] == MPI_ERR_SPAWN));
  say_once(text_of(code));
  work_together_and_part(spawn("child", 1));
}

void outlive_a_child() {
  const MPI_Comm children = spawn("die", 1);
  require_class(MPI_Recv(nullptr, 0, MPI_INT, 0, 0, children, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);
  work_together_and_part(spawn("child", 1));
  say_once("outlived");
}

void die(int signal) {
  ::usleep(200'000);
  std::raise(signal);
}

void give_up_before_children() {
  MPI_Barrier(spawn("sleep", 2));
  std::_Exit(3);
}

// It calls nothing that would tell it of the loss.
void sleep_through() {
  MPI_Barrier(parents());
  ::pause();
}

void serve() {
  PortName port{};
  if (rank_in(world) == 0) {
    require_success(MPI_Open_port(MPI_INFO_NULL, port.data()));
    require_success(MPI_Publish_name("ocean", info_of({{"scope", command[2]}}), port.data()));
    std::ofstream{"port"} << port.data() << '\n';
  }
  MPI_Comm clients = MPI_COMM_NULL;
  require_success(MPI_Comm_accept(port.data(), MPI_INFO_NULL, 0, world, &clients));
  work_together_and_part(clients);
  if (rank_in(world) == 0) require_success(MPI_Close_port(port.data()));
  say_once("served");
}

void look_up_and_connect() {
  PortName port{};
  require_success(MPI_Lookup_name("ocean", info_of({{"scope", command[2]}}), port.data()));
  MPI_Comm server = MPI_COMM_NULL;
  require_success(MPI_Comm_connect(port.data(), MPI_INFO_NULL, 0, world, &server));
  work_together_and_part(server);
}

void fail_to_connect() {
  MPI_Comm server = world;
  const int code = MPI_Comm_connect(command[2], info_of({{"timeout", "2"}}), 0, world, &server);
  require_class(code, MPI_ERR_PORT);
  require(server == MPI_COMM_NULL && sum_over(world, 1) == size_of(world));
  say_once(text_of(code));
}

void misuse_ports_and_names() {
  PortName port{};
  PortName found{};
  MPI_Comm comm = MPI_COMM_NULL;
  const MPI_Info briefly = info_of({{"timeout", "1"}});
  require_success(MPI_Open_port(MPI_INFO_NULL, port.data()));
  require_class(MPI_Comm_accept(port.data(), briefly, 0, world, &comm), MPI_ERR_PORT);
  require_class(MPI_Comm_connect(port.data(), briefly, 0, world, &comm), MPI_ERR_PORT);
  require_class(MPI_Lookup_name("a b/c", MPI_INFO_NULL, found.data()), MPI_ERR_NAME);
  require_success(MPI_Publish_name("a b/c", MPI_INFO_NULL, port.data()));
  require_class(MPI_Publish_name("a b/c", MPI_INFO_NULL, "another"), MPI_ERR_SERVICE);
  require_success(MPI_Lookup_name("a b/c", MPI_INFO_NULL, found.data()));
  require(found == port);
  require_success(MPI_Unpublish_name("a b/c", MPI_INFO_NULL, port.data()));
  require_class(MPI_Unpublish_name("a b/c", MPI_INFO_NULL, port.data()), MPI_ERR_SERVICE);
  require_success(MPI_Close_port(port.data()));
  require_class(MPI_Close_port(port.data()), MPI_ERR_PORT);
  require_class(MPI_Comm_connect(port.data(), MPI_INFO_NULL, 0, world, &comm), MPI_ERR_PORT);
  require_class(MPI_Comm_join(-1, &comm), MPI_ERR_ARG);
}

/// Starts another job of one, with the other end of a socket as its standard input.
void join() {
  std::array<int, 2> ends{STDIN_FILENO, -1};
  if (command[2] == nullptr) {
    require(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    const std::string other = "spawning join second <&" + std::to_string(ends[1]) + " &";
    require(std::system(("bash -c '" + other + "'").c_str()) == 0);
  }
  MPI_Comm across = MPI_COMM_NULL;
  require_success(MPI_Comm_join(ends[0], &across));
  work_together_and_part(across);
}

const Scenarios scenarios{{"parent", parent},
                          {"child", child},
                          {"first", [] { generation(0); }},
                          {"second", [] { generation(1); }},
                          {"third", [] { generation(2); }},
                          {"many", many_times},
                          {"several", several_programs},
                          {"tell", tell},
                          {"fail", fail_to_spawn},
                          {"outlive", outlive_a_child},
                          {"die", [] { die(SIGKILL); }},
                          {"await", [] { MPI_Barrier(spawn("terminate", 1)); }},
                          {"terminate", [] { die(SIGTERM); }},
                          {"give_up", give_up_before_children},
                          {"sleep", sleep_through},
                          {"serve", serve},
                          {"connect", look_up_and_connect},
                          {"miss", fail_to_connect},
                          {"misuse", misuse_ports_and_names},
                          {"join", join}};

}  // namespace
}  // namespace weft::test

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  weft::test::command.assign(arguments, arguments + count + 1);
  weft::test::scenarios.at(arguments[1])();
  MPI_Finalize();
}

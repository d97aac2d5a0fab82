// Joining PMI-1 launchers whose process mappings are of little use. Each is `weft run`'s server
// with one reply changed.
#include <gmock/gmock.h>
#include <poll.h>

#include <array>
#include <future>
#include <vector>

#include "base/file_descriptor.hpp"
#include "cli/launch/descriptors.hpp"
#include "cli/launch/pmi_server.hpp"
#include "process/launcher.hpp"

namespace weft::impl {
namespace {

constexpr int ranks = 3;

/// The host of each rank as rank `self` sees it.
std::string hosts_seen_by(int socket, int self) {
  const std::unique_ptr<Launcher> launcher = join_pmi(socket, Process{self}, ranks);
  launcher->locate();
  std::string hosts;
  for (int rank = 0; rank < ranks; ++rank)
    hosts += std::to_string(launcher->hosts().host_of(Process{rank}));
  launcher->leave();
  return hosts;
}

/// Rank 1 publishes another host's name if `is_rank_1_apart`.
std::vector<std::string> join_with(const std::string& mapping_reply, bool is_rank_1_apart = false) {
  std::vector<cli::Channel> sockets;
  std::vector<pollfd> watched;
  std::vector<std::future<std::string>> joins;
  for (int rank = 0; rank < ranks; ++rank) {
    sockets.push_back(cli::make_socket_pair());
    watched.push_back({sockets.back().parent.get(), POLLIN});
    joins.push_back(
        std::async(std::launch::async, [rank, own = std::move(sockets.back().child)]() mutable {
          const FileDescriptor socket = std::move(own);
          return hosts_seen_by(socket.get(), rank);
        }));
  }
  cli::PmiServer server{std::vector<int>(ranks),
                        [&](int rank, const std::string& line) {
                          const bool is_mapping = line.find("value=(vector") != std::string::npos;
                          write_all(watched[rank].fd, (is_mapping ? mapping_reply : line) + '\n');
                        },
                        {}};
  for (int open = ranks; open > 0 && ::poll(watched.data(), ranks, -1) > 0;) {
    for (int rank = 0; rank < ranks; ++rank) {
      if (watched[rank].revents == 0) continue;
      std::string request(PmiLineBuffer::longest_request, '\0');
      request.resize(std::max<long>(::read(watched[rank].fd, request.data(), request.size()), 0));
      if (request.empty()) {
        watched[rank].fd = -1;
        --open;
      } else if (is_rank_1_apart && rank == 1 && request.starts_with("cmd=put")) {
        request.insert(request.find("value=") + 6, "78");
      }
      server.receive(rank, request);
    }
  }
  std::vector<std::string> seen;
  seen.reserve(joins.size());
  for (auto& join : joins) seen.push_back(join.get());
  return seen;
}

TEST(HostMapping, HostNamesStandInForAMappingThatIsEmptyMissingOrCut) {
  for (const std::string reply : {"rc=0 value=", "rc=0", "rc=-1 msg=unknown value=(vector,(0,3,1))",
                                  "rc=0 value=(vector,(0,3"}) {
    EXPECT_THAT(join_with("cmd=get_result " + reply), testing::Each("000")) << reply;
    EXPECT_THAT(join_with("cmd=get_result " + reply, true), testing::Each("010")) << reply;
  }
}

TEST(HostMapping, AVeryLongMappingIsRead) {
  std::string reply = "cmd=get_result rc=0 value=(vector,(0,1,2)";
  for (int host = 1; host < 20'000; ++host) reply += fmt::format(",({},1,{})", host, 1 + host % 2);
  EXPECT_THAT(join_with(reply + ')'), testing::Each("001"));
}

}  // namespace
}  // namespace weft::impl

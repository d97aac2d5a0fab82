// Clients and servers: this process's open ports, and the meetings at them. The collective calls
// ask only `root` for their arguments, and give all ranks its error.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "comm/communicator.hpp"
#include "comm/dynamic/port.hpp"

namespace weft::impl {

/// Returns its name, which has less than 256 bytes.
std::string open_port();
/// Callers that have not been accepted get an error.
void close_port(std::string_view name);

struct PortArguments {
  std::string name;
  /// Without one, a client waits for `WEFT_JOIN_TIMEOUT` and a server for ever.
  TimeLimit limit;
};
using AskRoot = std::function<PortArguments()>;

CommunicatorPtr accept_at_port(Communicator& local, Rank root, const AskRoot& ask);
CommunicatorPtr connect_to_port(Communicator& local, Rank root, const AskRoot& ask);
/// Meets the process at the other end of the program's own socket, and leaves that as it was.
CommunicatorPtr join_by_socket(Communicator& alone, int socket);

}  // namespace weft::impl

// A rank's socket to a launcher that speaks PMI-1: requests and their replies, one at a time.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "process/pmi_line.hpp"

namespace weft::impl {

bool is_refusal(const PmiLine& reply);

class PmiConnection {
 public:
  explicit PmiConnection(int socket) : socket_{socket} {}

  [[nodiscard]] int socket() const { return socket_; }

  /// The reply may be a refusal. Throws `Errc::lost` if none has come within the limit.
  PmiLine exchange(const std::string& request, std::optional<std::chrono::seconds> limit = {});
  PmiLine ask(const std::string& request, std::string_view expected);

 private:
  void send(const std::string& request) const;
  void await_reply(std::chrono::seconds limit) const;
  PmiLine receive();

  int socket_;
  std::mutex mutex_;
  PmiLineBuffer replies_{PmiLineBuffer::longest_reply};
};

}  // namespace weft::impl

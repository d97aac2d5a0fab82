// Makes the one connection between two processes, whichever of them wants it first.
//
// The caller sends a greeting, and the listener answers with its own. No packet goes before that
// answer, so a call that is dropped for any reason is simply made again. Where both ends have sent
// a greeting, the call of the lower one wins.
#pragma once

#include <chrono>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "transport/joined_network.hpp"
#include "transport/tcp/epoll.hpp"
#include "transport/tcp/framing.hpp"

namespace weft::impl::tcp {

/// The key under which a context's address is published.
std::string address_key(int context);

class Connector {
 public:
  class Owner {
   public:
    /// Whether a connection to that peer is still wanted.
    [[nodiscard]] virtual bool wants(Process peer) const = 0;
    /// The socket is still watched for input.
    virtual void on_connected(Process peer, Socket socket) = 0;

   protected:
    ~Owner() = default;
  };

  /// Listens, and publishes where. Peers can call after the next fence.
  Connector(JoinedNetwork& network, int context, Epoll& epoll, Owner& owner);

  /// Calls until the peer is connected, or the job is given up. Repeating it changes nothing.
  void call(Process peer);
  void hang_up(Process peer);

  /// For a socket that is ready, and may be one of these.
  void on_ready(int descriptor);
  /// Whether `keep_time` has to be called, at least every `tick`.
  [[nodiscard]] bool has_timers() const {
    return !calls_.empty() || !callers_.empty() || cannot_accept_.has_value();
  }
  void keep_time();
  static constexpr std::chrono::milliseconds tick{10};

 private:
  using Clock = std::chrono::steady_clock;

  /// A socket on which a greeting is due.
  struct Line {
    enum class Heard : std::uint8_t { nothing_yet, greeting, failure };
    /// It reads no further than the greeting.
    Heard listen();

    Socket socket;
    Greeting greeting;
    std::size_t heard = 0;
    int error = 0;
  };

  struct Call {
    std::string address;
    /// Without a socket between two tries.
    Line line;
    bool has_greeted = false;
    /// Why the last try failed.
    int error = 0;
    Clock::duration pause = tick;
    Clock::time_point next_try;
    RunningTime silence;
    int silent_rounds = 0;
  };

  struct Caller {
    Line line;
    RunningTime silence;
  };

  // This process calls.
  void dial(Process peer, Call& call);
  void advance(Process peer);
  void retry_later(Call& call, int error);
  void judge(Process peer, Call& call);

  // Others call it.
  void accept();
  /// Says whether the caller has been dealt with.
  bool hear(Caller& caller);
  void answer(Process peer, Socket socket);
  void drop_oldest_caller();

  void tune(const Socket& socket) const;
  [[nodiscard]] bool greet(const Socket& socket, Process peer) const;

  JoinedNetwork& network_;
  int context_;
  Epoll& epoll_;
  Owner& owner_;
  Socket listener_;
  std::map<int, Call> calls_;
  /// The peers of those calls that have a socket, by its descriptor.
  std::unordered_map<int, Process> dialled_;
  /// Those who have not yet said who they are, oldest first.
  std::list<Caller> callers_;
  /// For how long there has been no descriptor with which to accept a caller.
  std::optional<RunningTime> cannot_accept_;
  Clock::time_point next_tick_;
};

}  // namespace weft::impl::tcp

#include "cli/launch/pmi_server.hpp"

#include <utility>

#include "base/error.hpp"
#include "cli/failure.hpp"
#include "process/abort.hpp"
#include "process/launcher.hpp"

namespace weft::cli {

PmiServer::PmiServer(std::vector<int> app_numbers, Send send, Options options)
    : clients_(app_numbers.size()),
      app_numbers_{std::move(app_numbers)},
      send_{std::move(send)},
      options_{std::move(options)} {}

void PmiServer::receive(int rank, std::string_view bytes) {
  clients_[rank].requests.append(bytes);
  try {
    while (const auto request = clients_[rank].requests.next()) serve(rank, *request);
  } catch (const Error& error) {
    throw Failure{1, "rank {} sent the launcher a bad request: {}", rank, error.what()};
  }
}

bool PmiServer::can_lose(int rank) const {
  return clients_[rank].is_inside() && rounds_.at(clients_[rank].round).has_started;
}

void PmiServer::note_exit(int rank) {
  if (Client& client = clients_[rank]; client.is_idle || can_lose(rank)) {
    Round& round = rounds_[client.round];
    if (!round.has_fenced) {
      client.state = State::exited;
      return require_fences_can_end(rank);
    }
    if (std::exchange(client.state, State::exited) == State::fencing) --round.fencing;
    client.is_lost = true;
    ++round.lost;
    return end_fence_if_full(client.round);
  }
  if (std::exchange(clients_[rank].state, State::exited) != State::outside) {
    throw Failure{1, "rank {} exited without calling MPI_Finalize or destroying its weft::Job",
                  rank};
  }
  require_fences_can_end(rank);
}

void PmiServer::serve(int rank, const impl::PmiLine& request) {
  const std::string_view command = request.word("cmd");
  Client& client = clients_[rank];
  if (command == "abort") {
    const int code = request.number("exitcode");
    throw Failure{impl::abort_status(code), "rank {} aborted the job with code {}", rank, code};
  }
  if (command == "init") {
    join(rank);
  } else if (client.state != State::joined) {
    impl::fail(Errc::system, "'{:.100}' came out of turn", command);
  } else if (command == "get_maxes") {
    send_(rank, "cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024");
  } else if (command == "get_appnum") {
    send_(rank, fmt::format("cmd=appnum rc=0 appnum={}", app_numbers_[rank]));
  } else if (command == "get_universe_size") {
    send_(rank, fmt::format("cmd=universe_size rc=0 size={}",
                            options_.universe_size ? options_.universe_size() : size()));
  } else if (command == "get_my_kvsname") {
    send_(rank, fmt::format("cmd=my_kvsname rc=0 kvsname=weft_{}", client.round));
  } else if (command == "put") {
    rounds_[client.round].values[std::string{request.word("key")}] = request.word("value");
    send_(rank, "cmd=put_result rc=0");
  } else if (command == "get") {
    const auto& values = rounds_[client.round].values;
    const auto found = values.find(request.word("key"));
    send_(rank, found == values.end() ? "cmd=get_result rc=-1 msg=key_not_found"
                                      : "cmd=get_result rc=0 value=" + found->second);
  } else if (command == "barrier_in") {
    client.expects_absences = request.find("absences") == "1";
    fence(rank);
  } else if (command == "spawn") {
    spawn(rank, request);
  } else if (command == "idle" || command == "active") {
    client.is_idle = command == "idle";
    send_(rank, "cmd=state_ack rc=0");
  } else if (command == "finalize") {
    leave(rank);
    send_(rank, "cmd=finalize_ack rc=0");
    require_fences_can_end(rank);
  } else {
    impl::fail(Errc::unsupported, "weft run does not serve '{:.100}'", command);
  }
}

void PmiServer::join(int rank) {
  Client& client = clients_[rank];
  if (client.is_idle) leave(rank);  // its last program has ended by _exit
  // Alone, this harms nobody, and it is what a debugger does to start its program again.
  if (client.state != State::outside && size() > 1) {
    throw Failure{1, "rank {} started a second parallel program before its first had finalized",
                  rank};
  }
  client.state = State::joined;
  rounds_[++client.round].values.emplace(impl::pmi_mapping_key,
                                         fmt::format("(vector,(0,1,{}))", size()));
  send_(rank, fmt::format("cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1 weft=1{}",
                          options_.keeps_going ? " keep_going=1" : ""));
}

void PmiServer::spawn(int rank, const impl::PmiLine& request) {
  std::string& whole = clients_[rank].spawn_request;
  whole += request.word("part");
  if (whole.size() > impl::longest_spawn_request) impl::fail(Errc::spawn, "it is too long");
  const bool is_taken =
      request.number("more") != 0 || (options_.spawn && options_.spawn(std::exchange(whole, {})));
  send_(rank, is_taken ? "cmd=spawn_result rc=0" : "cmd=spawn_result rc=-1 msg=cannot_fork");
}

void PmiServer::fence(int rank) {
  clients_[rank].state = State::fencing;
  Round& round = rounds_[clients_[rank].round];
  // Whoever goes missing later is noticed as it goes.
  if (++round.fencing == 1) {
    for (int other = 0; other < size(); ++other) require_fences_can_end(other);
  }
  end_fence_if_full(clients_[rank].round);
}

void PmiServer::end_fence_if_full(int number) {
  Round& round = rounds_[number];
  if (round.fencing == 0 || round.fencing + round.lost < size()) return;
  round.fencing = 0;
  round.has_fenced = true;
  round.has_started =
      options_.keeps_going && round.values.contains(fmt::format("{}-0-0", impl::started_key));
  for (int other = 0; other < size(); ++other) {
    if (clients_[other].is_lost) continue;
    clients_[other].state = State::joined;
    send_(other, "cmd=barrier_out rc=0");
  }
}

void PmiServer::leave(int rank) {
  Client& client = clients_[rank];
  client.state = State::outside;
  client.is_idle = false;
  if (++rounds_[client.round].left == size()) rounds_.erase(client.round);
}

/// Fails if others wait in a fence that `rank` will never enter, unless they have expected that.
void PmiServer::require_fences_can_end(int rank) {
  const Client& client = clients_[rank];
  for (const auto& [number, round] : rounds_) {
    if (round.fencing == 0 || (client.is_lost && client.round == number)) continue;
    const bool has_exited = client.state == State::exited;
    const bool has_left = client.round > number || (client.round == number && !client.is_inside());
    if (!has_left && !has_exited) continue;
    refuse_fence(number, rank);
    if (round.fencing == 0) continue;
    throw Failure{1, "rank {} {} while other ranks wait for it", rank,
                  has_left ? "finalized" : "exited"};
  }
}

void PmiServer::refuse_fence(int number, int absent) {
  absent = first_absent_.value_or(absent);  // those who are refused exit too
  first_absent_ = absent;
  for (int rank = 0; rank < size(); ++rank) {
    Client& client = clients_[rank];
    if (client.round != number || client.state != State::fencing || !client.expects_absences)
      continue;
    client.state = State::joined;
    --rounds_[number].fencing;
    send_(rank, fmt::format("cmd=barrier_out rc=-1 absent={}", absent));
  }
}

}  // namespace weft::cli

// The launcher's end of PMI-1. No I/O happens here.
//
// A rank may be a script that runs several programs in turn. The ranks' first programs make up
// one *round*, their second programs the next, and each round has its own values and fences.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "process/pmi_line.hpp"

namespace weft::cli {

class PmiServer {
 public:
  using Send = std::function<void(int rank, const std::string& line)>;

  struct Options {
    bool keeps_going = false;
    /// Null for the job's size.
    std::function<int()> universe_size;
    /// Takes a spelt `SpawnRequest`, and says whether it has started a launcher for it.
    std::function<bool(const std::string&)> spawn;
  };

  /// There is an app number for each rank.
  PmiServer(std::vector<int> app_numbers, Send send, Options options);

  /// These two throw `Failure` when the job cannot go on.
  void receive(int rank, std::string_view bytes);
  void note_exit(int rank);

  /// Whether the rank has joined and then left or become idle, so that nobody depends on it any
  /// more.
  [[nodiscard]] bool has_left_or_is_idle(int rank) const {
    const Client& client = clients_[rank];
    return client.is_idle || (client.round >= 0 && client.state == State::outside);
  }
  /// Whether the others can go on if this rank ends now, without having left.
  [[nodiscard]] bool can_lose(int rank) const;

 private:
  enum class State { outside, joined, fencing, exited };
  struct Client {
    impl::PmiLineBuffer requests;
    State state = State::outside;
    int round = -1;
    bool is_lost = false;
    /// It has finalised its last session so far, and may exit without leaving.
    bool is_idle = false;
    /// Its fence is to be refused, rather than to end the job, if a rank will never come.
    bool expects_absences = false;
    /// The parts so far of a request to spawn.
    std::string spawn_request;

    [[nodiscard]] bool is_inside() const {
      return state == State::joined || state == State::fencing;
    }
  };
  struct Round {
    std::map<std::string, std::string, std::less<>> values;
    int fencing = 0;
    int left = 0;
    int lost = 0;
    bool has_fenced = false;
    bool has_started = false;
  };

  [[nodiscard]] int size() const { return static_cast<int>(clients_.size()); }
  void serve(int rank, const impl::PmiLine& request);
  void join(int rank);
  void spawn(int rank, const impl::PmiLine& request);
  void fence(int rank);
  void end_fence_if_full(int number);
  void leave(int rank);
  void require_fences_can_end(int rank);
  void refuse_fence(int number, int absent);

  std::vector<Client> clients_;
  std::vector<int> app_numbers_;
  std::map<int, Round> rounds_;
  std::optional<int> first_absent_;
  Send send_;
  Options options_;
};

}  // namespace weft::cli

#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "plan/verify/contract.hpp"
#include "plan/verify/memory.hpp"

namespace weft::impl {

/// Runs one fragment of a call on all ranks. No slice may leave the fragment's part of its block,
/// so fragments cannot affect one another, and each is proved alone.
class FragmentRun {
 public:
  FragmentRun(std::span<const Participant> ranks, std::span<const Plan* const> plans,
              std::vector<Contract> contracts);

  /// Throws the first `Flaw`.
  void check();

 private:
  using Data = std::vector<Symbols>;

  /// A slice as its owner would name it.
  struct Owned {
    int rank;
    Slice slice;
  };

  [[nodiscard]] Owned resolve(EventId event, Slice slice) const;
  void check_step(EventId event) const;
  void check_counter_step(EventId event) const;
  void check_write(EventId event, int rank, Slice target) const;
  [[nodiscard]] std::size_t address_of(EventId event, Slice slice) const {
    return address_in(trace_.rank_of(event), event, slice);
  }
  [[nodiscard]] std::size_t address_in(int rank, EventId event, Slice slice) const;
  Memory& memory_of(int rank, Slice slice);

  void perform(EventId event);
  Data read(EventId event, Slice slice);
  void write(EventId event, Slice slice, const Data& data);
  Data reduce(EventId event, Data first, Data second);

  // remote_steps.cpp
  void check_exposures() const;
  void perform_remote(EventId event);
  [[nodiscard]] bool is_exposed(int owner, EventId event, Slice slice) const;
  void start_put(EventId put);
  void land_puts(EventId wait);
  void check_remote_end();

  void check_result(int rank, const Contract::Result& result);
  void check_same_bits(int rank);
  void check_awaited(int rank);

  std::span<const Participant> ranks_;
  std::span<const Plan* const> plans_;
  std::vector<Contract> contracts_;
  Trace trace_;
  Terms terms_;
  /// By rank and space. A slot stands with its owner.
  std::vector<std::array<Memory, 4>> memories_;
  /// What each send or put has read, until it is received.
  std::map<EventId, Data> in_flight_;
  // By rank and peer.
  std::map<std::pair<int, int>, EventId> last_remote_steps_;
  std::map<std::pair<int, int>, std::vector<EventId>> puts_;
  std::optional<Flaw> undefined_read_;
};

}  // namespace weft::impl

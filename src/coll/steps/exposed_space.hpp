// A plan's space as other ranks reach it: the exposure, its counters, and the peers' descriptors.
// Any use, including destruction, needs the context held.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "coll/scratch.hpp"
#include "plan/ir/hazards.hpp"
#include "rma/access.hpp"

namespace weft::impl {

/// The fragments that use the space run one at a time, in the same order on all ranks. Each takes
/// the next sequence number, which is the value that the fragment signals and awaits.
class ExposedSpace final : rma::SignalObserver {
 public:
  struct Peer {
    /// `theirs` has been asked for, and has arrived.
    bool is_greeted = false;
    bool is_known = false;
    /// The next signal to the partner has gone already, with this rank's descriptor or with a put.
    bool is_signalled = false;
    /// RMA operations in flight for the current step with the partner.
    std::uint8_t open_operations = 0;
    /// The step that waits for the partner's descriptor or signal.
    StepIndex parked = no_step;
    rma::Descriptor theirs;
  };

  ExposedSpace() = default;
  ExposedSpace(const ExposedSpace&) = delete;
  ExposedSpace& operator=(const ExposedSpace&) = delete;

  /// Each of these starts afresh, with no partner known.
  void open(rma::Access& access, int ranks, const View& memory, rma::Registering registering);
  /// Takes memory of its own: two halves, which sequence numbers use alternately. Mapping the
  /// memory pays only if it serves many calls, since each range of the node's file is new and has
  /// to be faulted in.
  enum class Use : bool { one_call, many_calls };
  void open_bank(rma::Access& access, int ranks, std::size_t half_size, Use use);
  /// A rank awaits every signal to it, and a signal follows every put, so nothing is on its way
  /// once the last fragment has ended.
  void close();

  [[nodiscard]] bool is_open() const { return static_cast<bool>(exposed_); }
  [[nodiscard]] std::size_t size() const { return memory_.size; }
  /// Where the sequence number's half of a bank starts.
  [[nodiscard]] std::size_t half_of(std::uint64_t sequence_number) const {
    return sequence_number % 2 * (size() / 2);
  }
  [[nodiscard]] std::byte* base() const { return memory_.base; }

  /// Returns the first of `count` sequence numbers.
  std::uint64_t take_sequence_numbers(std::size_t count) {
    return std::exchange(next_, next_ + count);
  }
  [[nodiscard]] bool is_due(std::uint64_t sequence_number) const {
    return sequence_number == ended_ + 1;
  }
  void end_sequence_numbers(std::size_t count) { ended_ += count; }

  Peer& partner(Rank rank) { return peers_[rank]; }
  /// The descriptor to send a partner. It can stand for a signal too, which saves a hop.
  [[nodiscard]] View greeting(std::optional<std::uint16_t> signalled) const;
  /// Called when that rank's descriptor has arrived in `theirs`.
  void meet(Rank rank, std::uint64_t sequence_number);

  static std::size_t counter_of(Rank signaller, std::uint16_t counter) {
    return static_cast<std::size_t>(int{signaller}) * counters_per_partner + counter;
  }
  [[nodiscard]] bool has_heard(Rank from, std::uint16_t counter,
                               std::uint64_t sequence_number) const {
    return counters_[counter_of(from, counter)].load(std::memory_order_acquire) >= sequence_number;
  }
  /// A parked step whose partner's descriptor or signal has since arrived, or `no_step`.
  StepIndex take_stirred() { return stirred_.empty() ? no_step : stirred_.pop(); }

 private:
  void on_signal(std::size_t counter) override;

  std::optional<MappedMemory> mapped_bank_;
  Scratch private_bank_;
  View memory_;
  std::vector<rma::Counter> counters_;
  rma::Exposed exposed_;
  /// A descriptor's `value` is 0, or one more than the counter that the descriptor signals.
  std::array<rma::Descriptor, counters_per_partner + 1> greetings_;
  std::vector<Peer> peers_;
  Queue<StepIndex> stirred_;
  std::uint64_t next_ = 1;
  std::uint64_t ended_ = 0;
};

}  // namespace weft::impl

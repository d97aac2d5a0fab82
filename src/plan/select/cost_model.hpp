// Adds up what the patterns of an algorithm cost under the model, without writing any plan.
#pragma once

#include <cstddef>
#include <optional>

#include "plan/select/selection.hpp"

namespace weft::impl {

/// Of one fragment, in microseconds.
struct Cost {
  /// From the first step to the last.
  double span = 0;
  /// For how long the fragment holds the busiest processor and the busiest link, which bounds a
  /// pipeline.
  double processor = 0;
  double link = 0;
  /// The part of the span in which the fragment has left a rank, or not yet reached it.
  double elsewhere = 0;

  Cost& operator+=(const Cost& later);
  /// The time of so many fragments, `window` at once. A shorter last one counts in part.
  [[nodiscard]] double in_pipeline(double fragments, std::size_t window) const;
};

/// One fragment of a call, as an algorithm's formula takes it.
struct CostTerms {
  const SelectionKey& key;
  const Selection& selection;
  int ranks;
  /// Of a block.
  double bytes;
  int radix;
  int second_radix;

  [[nodiscard]] double piece() const { return bytes / ranks; }
};

class CostSum {
 public:
  /// Whether a receiver reduces what it gets.
  enum class Use : bool { keep, reduce };
  /// How a message's length changes as the rounds of a pattern reach farther.
  enum class Trend : std::uint8_t { steady, growing, shrinking };

  explicit CostSum(const SelectionKey& key) : key_{key}, model_{key.policy->model} {}

  // Over messages. `bytes` is what a message has in the nearest round if they grow, and what all
  // of that round's have together if they shrink.
  void knomial_tree(int radix, double bytes, Use use, Trend trend = Trend::steady);
  void nary_tree(int radix, double bytes, Use use, Trend trend = Trend::steady);
  /// Onto the proxies, or from them.
  void fold(int radix, double bytes, Use use);
  /// Among the proxies.
  void exchange(int radix, double bytes, Use use, Trend trend = Trend::steady);
  // The usual series of those two.
  void recursive_reduction(int radix, double bytes);
  void halving(int radix, double bytes);
  void recursive_gather(int radix, double block);
  /// Round the ring, by each power of the radix.
  void shifts(int radix, double bytes, Use use, Trend trend = Trend::steady);
  /// Every rank sends one message, to a rank that may be anywhere.
  void hop(double bytes) { add({crossing(key_.ranks, key_.ranks), 1, bytes, Use::keep, true}); }
  /// Every rank passes on a message in each of n - 1 turns.
  void ring(double bytes, Use use) { ring_with(key_.ranks, bytes, use); }
  /// The same for the pieces of so many bytes, of which there may be fewer than ranks.
  void ring_of_pieces(double bytes, Use use);
  /// Each block moves once for each digit of its distance that is not 0.
  void digit_shifts(int radix, double bytes);
  /// One message passes through all ranks.
  void chain(double bytes, Use use);
  /// Between a root and every other rank.
  void star(double bytes);
  /// Between all pairs, with so many partners at a time.
  void all_pairs(int window, double bytes, Use use);
  /// The same, and the copy of a rank's own block.
  void swap_blocks(int window, double bytes);

  // On the bank.
  void await(double signals);
  void bank_tree(int radix, double bytes, Trend trend = Trend::steady);

  /// Copies or reduces.
  void touch(double bytes);
  /// The same on a rank that is not the busiest.
  void touch_elsewhere(double bytes) { total.span += bytes * model_.memory_per_byte; }

  Cost total;

 private:
  struct Round {
    /// How many ranks have a message cross the network. With none, the round stays in the nodes.
    double crossing;
    /// How many messages each rank sends or receives.
    double messages;
    double bytes;
    Use use;
    bool is_mutual;
  };

  [[nodiscard]] Cost round_cost(const Round& round) const;
  void add(const Round& round) { total += round_cost(round); }
  [[nodiscard]] int proxies(int radix) const;
  /// How many of `active` ranks reach another node when they send so far.
  [[nodiscard]] double crossing(double active, double distance) const;
  /// The same within aligned groups of so many ranks.
  [[nodiscard]] double crossing_in_groups(double active, double group) const;
  void ring_with(double messages, double bytes, Use use);
  [[nodiscard]] double mean_hop(double bytes, Use use, bool is_mutual) const;

  const SelectionKey& key_;
  const Model& model_;
};

/// Of the first fragment. None for an unrivalled algorithm.
std::optional<Cost> cost_of(const SelectionKey& key, const Selection& selection);
/// The time of the whole call in microseconds, given what its first fragment costs.
double in_pipeline(const Cost& first, const SelectionKey& key, const Selection& selection);
/// The time of the whole call, in microseconds.
std::optional<double> predict(const SelectionKey& key, const Selection& selection);

}  // namespace weft::impl

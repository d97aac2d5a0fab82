#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace weft::impl {

/// A choice among three ways of moving bytes, which all of a process's tuners for it share.
struct TimedChoice {
  static constexpr std::size_t ways = 3;

  /// Such as "memcpy 12%, streaming 88%". Empty if nothing has been counted.
  [[nodiscard]] std::string describe() const;

  std::array<const char*, ways> names;
  /// Set at start-up.
  std::optional<std::size_t> pinned;
  bool is_counted = false;
  std::array<std::atomic<std::uint64_t>, ways> bytes{};
};

/// For each doubling of size, picks the way that has lately been fastest, and spends a small share
/// of the time on trying the others again. Which is fastest depends on the processor, on where two
/// ranks sit, and in a virtual machine on the moment.
class OnlineTuner {
 public:
  explicit OnlineTuner(TimedChoice& choice) : choice_{&choice} {}

  /// It must include the first.
  using Ways = std::bitset<TimedChoice::ways>;

  /// The ways are first tried in order. If another way is pinned, the first stands in for it.
  std::size_t choose(std::size_t bytes, Ways ways);
  /// The fastest way so far, if any has been timed. Asking starts no trial.
  std::optional<std::size_t> best(std::size_t bytes);
  void record(std::size_t way, std::size_t bytes, std::chrono::nanoseconds took) {
    record_part(way, bytes, bytes, took);
  }
  /// For `part` of the `bytes` that a way was chosen for.
  void record_part(std::size_t way, std::size_t bytes, std::size_t part,
                   std::chrono::nanoseconds took);

 private:
  struct Record {
    /// Nanoseconds a byte; 0 until it is measured.
    float cost = 0;
    /// What the best way cost, and how many choices ago, when this way was last tried.
    float best_when_tried = 0;
    std::uint32_t since_tried = 0;
  };
  struct SizeClass {
    [[nodiscard]] bool deserves_trial(const Record& record, float best) const;
    Record& best_of(Ways ways);
    std::size_t choose(Ways ways);

    std::array<Record, TimedChoice::ways> records{};
    std::uint64_t choices = 0;
    std::uint8_t on_trial = 0;
    std::uint8_t trials_left = 0;
  };

  SizeClass& class_of(std::size_t bytes);

  TimedChoice* choice_;
  std::array<SizeClass, 12> classes_{};
};

}  // namespace weft::impl

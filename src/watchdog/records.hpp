// This rank's part of the profile and the trace, and on rank 0 their files.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "process/launcher.hpp"
#include "trace/profile/summary.hpp"
#include "trace/trace_file.hpp"

namespace weft::impl::watchdog {

[[nodiscard]] bool is_trace_wanted();
[[nodiscard]] bool is_profile_wanted();

class Records {
 public:
  /// Throws at once for what would keep either from being made.
  explicit Records(const Launcher& launcher);

  struct Circumstances {
    bool is_oversubscribed = false;
    bool lacks_shared_heap = false;
    /// For the trace.
    ClockReading clock;
  };
  void begin(const Circumstances& circumstances);
  void end();

  // Any thread may call the rest.

  [[nodiscard]] bool is_running() const { return is_running_; }

  /// Up to now, or up to `end`.
  [[nodiscard]] profile::Summary own_profile() const;
  /// For rank 0. `ended_by` is as in `Findings`.
  void write_profile(profile::Summary whole, const std::string& ended_by);

  [[nodiscard]] RankTrace own_trace() const;
  using Take = std::function<void(std::string_view)>;
  /// Hands over another rank's text, and gives how many events it has dropped. Nothing if the text
  /// is not whole.
  using Fetch = std::function<std::optional<std::uint64_t>(int rank, const Take&)>;
  /// For rank 0. Threads take turns.
  void write_trace(const RankTrace& own, const Fetch& fetch);

 private:
  [[nodiscard]] profile::Summary read_profile() const;

  const Launcher& launcher_;
  std::optional<OutputFile> trace_file_;
  std::mutex trace_mutex_;
  /// Empty also for stderr.
  std::optional<OutputFile> profile_file_;

  std::atomic<bool> is_running_ = false;

  /// Guards the rest.
  mutable std::mutex mutex_;
  Circumstances circumstances_;
  std::optional<Profiling> profiling_;
  Instant began_ = 0;
  std::optional<profile::Summary> final_profile_;
};

}  // namespace weft::impl::watchdog

// The table of settings. An entry gives a setting its field, its parsing, its row in
// `weft info --settings` and its row in docs/settings.md. Ranks refuse each other at start-up
// when they differ in an entry that is wrapped in `read_.shared`.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "base/setting_reader.hpp"

namespace weft::impl {

class Settings {
  SettingReader read_;  // first, because the entries below are read through it

 public:
  /// Throws `Errc::setting` for a bad value.
  explicit Settings(SettingSources sources) : read_{std::move(sources)} {}

  enum class Log { warning, info };
  Log log = read_.choice<Log>(
      "WEFT_LOG", "warning|info",
      "With info, rank 0 prints the version, ranks, nodes, transport and executor at start-up.");

  enum class Transport { automatic, shm, fabric };
  Transport transport = read_.shared(read_.choice<Transport>(
      "WEFT_TRANSPORT", "auto|shm|fabric",
      "How bytes travel. With auto, by shared memory in a node and libfabric between nodes."));

  std::vector<int> nodes = read_.shared(
      read_.list("WEFT_NODES", "Treats the ranks as placed on these nodes. A short list repeats."));

  enum class Executor { automatic, inline_ };
  Executor executor = read_.shared(
      read_.choice<Executor>("WEFT_EXECUTOR", "auto|inline",
                             "Who runs collectives. With inline, the calling thread does."));

  enum class SingleCopy { automatic, always, never };
  SingleCopy single_copy = read_.shared(read_.choice<SingleCopy>(
      "WEFT_SINGLE_COPY", "auto|always|never",
      "Whether long messages use cross-memory attach, rather than two copies through a ring."));

  std::size_t credit =
      read_.shared(read_.size("WEFT_CREDIT", "4MiB", {.least = "64KiB", .most = "1024GiB"},
                              "The unexpected payload that one peer may have waiting at a rank."));

  int spin_microseconds =
      read_.integer("WEFT_SPIN", 2000, {.least = 0, .most = 1'000'000'000},
                    "How many microseconds a waiting rank polls before it sleeps.");

  std::string devices = read_.text(
      "WEFT_DEVICES", "auto",
      "The network devices to spread the ranks over, with commas between. weft info lists them.");

  int completion_batch = read_.integer("WEFT_COMPLETIONS", 100, {.least = 1, .most = 65536},
                                       "How many completions are read from the network at once.");

  int connect_seconds =
      read_.integer("WEFT_CONNECT_TIMEOUT", 20, {.least = 1, .most = 86400},
                    "How many seconds start-up waits for a peer to answer over the network.");

  std::string c_compiler = read_.text("WEFT_CC", "cc", "The command that weftcc runs.");

  std::string cxx_compiler = read_.text("WEFT_CXX", "c++", "The command that weftc++ runs.");

  /// Every entry above, in order.
  [[nodiscard]] const std::vector<SettingRow>& rows() const { return read_.rows(); }
  /// One line for each name that was given but is no setting. Rank 0 logs them for the job.
  [[nodiscard]] std::vector<std::string> warnings() const { return read_.unknown_names(); }
};

/// This process's settings, read at the first call. Throws `Errc::setting` for a bad value.
const Settings& settings();

}  // namespace weft::impl

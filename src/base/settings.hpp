// The table of settings. An entry gives a setting its field, its parsing, its row in
// `weft info --settings` and its row in docs/settings.md. Ranks refuse each other at start-up
// when they differ in an entry that is wrapped in `read_.shared`.
#pragma once

#include <chrono>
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
  Log log = read_.choice<Log>("WEFT_LOG", "warning|info",
                              "With info, rank 0 prints the version, ranks, nodes, transport and "
                              "executor at start-up, and what its timed choices took at the end.");

  enum class Checks { on, warn, off };
  Checks checks =
      read_.shared(read_.choice<Checks>("WEFT_CHECKS", "on|warn|off",
                                        "With on, collectives that do not match and deadlocks end "
                                        "the job. With warn, only deadlocks."));

  int stall_seconds = read_.integer(
      "WEFT_STALL", 60, {.least = 0, .most = 1'000'000'000},
      "After how many seconds of waiting the job says who waits for whom. 0 is never.");

  int timeout_seconds =
      read_.integer("WEFT_TIMEOUT", 0, {.least = 0, .most = 1'000'000'000},
                    "After how many seconds of waiting the job is ended. 0 is never.");

  std::chrono::seconds host_timeout{read_.integer(
      "WEFT_HOST_TIMEOUT", 300, {.least = 4, .most = 86400},
      "After how many seconds the ranks of a host that has stopped answering are taken as lost.")};

  bool keep_going = read_.shared(read_.choice<bool>(
      "WEFT_KEEP_GOING", "0|1",
      "With 1, the other ranks go on when one is lost, if their launcher lets them."));

  std::chrono::seconds join_timeout{
      read_.integer("WEFT_JOIN_TIMEOUT", 180, {.least = 1, .most = 1'000'000'000},
                    "How many seconds a rank waits for others to start, or for a port to accept.")};

  int jitter = read_.integer(
      "WEFT_JITTER", 0, {.least = 0, .most = 1'000'000'000},
      "A seed by which transports delay, refuse and fail at random, to bring out races. 0 is off.");

  std::string trace = read_.text(
      "WEFT_TRACE", "none", "The file in which rank 0 leaves a trace of the job, for Perfetto.");

  int trace_events = read_.shared(
      read_.integer("WEFT_TRACE_EVENTS", 1'000'000, {.least = 1, .most = 1'000'000'000},
                    "How many events each rank keeps for the trace. Later ones are only counted."));

  std::string profile = read_.text("WEFT_PROFILE", "none",
                                   "The file for a summary of the job's communication: JSON or "
                                   "HTML by its ending, or else text. "
                                   "With stderr, rank 0 prints it.");

  enum class Transport { automatic, shm, tcp, fabric };
  Transport transport = read_.shared(read_.choice<Transport>(
      "WEFT_TRANSPORT", "auto|shm|tcp|fabric",
      "How bytes travel. With auto, by shared memory in a node, and between nodes by libfabric on "
      "RDMA cards and else by TCP."));

  std::vector<int> nodes = read_.shared(
      read_.list("WEFT_NODES", "Treats the ranks as placed on these nodes. A short list repeats."));

  std::vector<int> sockets = read_.shared(
      read_.list("WEFT_SOCKETS",
                 "Treats each node's ranks as placed on these sockets. A short list repeats."));

  // Ranks compare what these two mean, not how they are spelt or where the file lies.
  std::string algorithm = read_.text("WEFT_ALGORITHM", "auto",
                                     "Forces algorithms, as in bcast=knomial:4,allreduce=ring. "
                                     "weft info --algorithms lists them.");
  std::string tuning =
      read_.text("WEFT_TUNING", "none", "A file of algorithm choices, such as weft tune writes.");

  bool reproducible = read_.shared(read_.choice<bool>(
      "WEFT_REPRODUCIBLE", "0|1",
      "With 1, a reduction's bits do not depend on placement, length, executor or tuning."));

  std::size_t fragment_size = read_.shared(
      read_.size("WEFT_FRAGMENT_SIZE", "0", {.least = "0", .most = "1GiB"},
                 "The length of the fragments that a long collective is cut into. 0 chooses it."));

  int fragments_in_flight =
      read_.shared(read_.integer("WEFT_FRAGMENTS_IN_FLIGHT", 4, {.least = 1, .most = 64},
                                 "How many fragments of a collective with messages run at once."));

  int banks = read_.integer("WEFT_BANKS", 128, {.least = 0, .most = 4096},
                            "How many of a rank's communicators get a bank of shared buffers.");

  int bank_buffers = read_.shared(
      read_.integer("WEFT_BANK_BUFFERS", 8, {.least = 1, .most = 256},
                    "A bank's long buffers for each rank, rounded up to a power of two."));

  std::size_t buffer_size =
      read_.shared(read_.size("WEFT_BUFFER_SIZE", "128KiB", {.least = "4KiB", .most = "16MiB"},
                              "The length of each of a bank's long buffers."));

  int polls = read_.integer(
      "WEFT_POLLS", 0, {.least = 0, .most = 1'000'000'000},
      "How often a waiting rank polls before it yields its core. With 0, for 50 microseconds.");

  enum class Executor { automatic, inline_, threads, triggered };
  Executor executor = read_.shared(
      read_.choice<Executor>("WEFT_EXECUTOR", "auto|inline|threads|triggered",
                             "Who runs collectives: callers (inline), engine threads (threads), "
                             "both (auto), or the network card (triggered)."));

  int engine_threads = read_.integer("WEFT_ENGINE_THREADS", 1, {.least = 1, .most = 8},
                                     "How many engine threads a rank starts once it needs one.");

  std::vector<int> engine_cores = read_.list(
      "WEFT_ENGINE_CORES", "The CPUs that a host's engine threads take in turns, by rank.");

  int queue_credits =
      read_.integer("WEFT_QUEUE_CREDITS", 4096, {.least = 0, .most = 1'000'000'000},
                    "How many messages the running fragments of a context may have in all.");

  std::size_t staging =
      read_.size("WEFT_STAGING", "64MiB", {.least = "0", .most = "1024GiB"},
                 "How much working memory the running fragments of a context may have in all.");

  int registrations = read_.integer(
      "WEFT_REGISTRATIONS", 1024, {.least = 0, .most = 1'000'000'000},
      "How many messages of a context's running fragments may need registered memory.");

  std::size_t registered_pool =
      read_.size("WEFT_REGISTERED_POOL", "16GiB", {.least = "0", .most = "1024GiB"},
                 "How much of the pool a context keeps registered with the network.");

  int contexts = read_.shared(
      read_.integer("WEFT_CONTEXTS", 0, {.least = 0, .most = 64},
                    "How many sets of queues and endpoints a rank has, for threads on different "
                    "communicators. With 0, up to 16 for a threaded job on one node, and else 1."));

  enum class ScalableEndpoints { automatic, off };
  ScalableEndpoints scalable_endpoints = read_.shared(read_.choice<ScalableEndpoints>(
      "WEFT_SCALABLE_ENDPOINTS", "auto|off",
      "With auto, a rank's contexts share one endpoint if the provider has scalable ones."));

  enum class SingleCopy { automatic, always, never };
  SingleCopy single_copy = read_.shared(read_.choice<SingleCopy>(
      "WEFT_SINGLE_COPY", "auto|always|never",
      "Whether long messages use cross-memory attach, rather than two copies through a ring."));

  enum class Rendezvous { automatic, get, cooperative, put };
  Rendezvous rendezvous = read_.choice<Rendezvous>(
      "WEFT_RENDEZVOUS", "auto|get|cooperative|put",
      "Which end copies a long message in a node where either can. With auto, they are timed.");

  enum class Copy { automatic, memcpy, prefetching, streaming };
  Copy copy =
      read_.choice<Copy>("WEFT_COPY", "auto|memcpy|prefetching|streaming",
                         "The loop for long copies between cores. With auto, the loops are timed.");

  std::size_t credit =
      read_.shared(read_.size("WEFT_CREDIT", "4MiB", {.least = "64KiB", .most = "1024GiB"},
                              "The unexpected payload that one peer may have waiting at a rank. "
                              "Unless this is set, it is raised to end a deadlock."));
  bool is_credit_fixed = read_.was_given();

  int spin_microseconds =
      read_.integer("WEFT_SPIN", 2000, {.least = 0, .most = 1'000'000'000},
                    "How many microseconds a waiting rank polls before it sleeps. Unless this is "
                    "set, it is 10 under a CPU quota of less than a CPU for each rank.");
  bool is_spin_fixed = read_.was_given();

  std::string devices = read_.text(
      "WEFT_DEVICES", "auto",
      "The network devices to spread the ranks over, with commas between. weft info lists them.");

  SettingReader::Range<int> ports = read_.ports(
      "WEFT_PORTS", "The TCP ports on which a host's ranks listen. With auto, the kernel picks.");

  enum class Matching { weft, provider };
  Matching matching = read_.shared(read_.choice<Matching>(
      "WEFT_MATCHING", "weft|provider",
      "Who matches messages with receives. With provider, all of them go through libfabric."));

  enum class Layout { automatic, source_in_data, wide_tag, wide_communicator };
  Layout match_layout = read_.shared(read_.choice<Layout>(
      "WEFT_MATCH_LAYOUT", "auto|source_in_data|wide_tag|wide_communicator",
      "How communicator, source and tag share the bits that a provider matches."));

  int completion_batch = read_.integer("WEFT_COMPLETIONS", 100, {.least = 1, .most = 65536},
                                       "How many completions are read from the network at once.");

  std::chrono::seconds connect_timeout{
      read_.integer("WEFT_CONNECT_TIMEOUT", 20, {.least = 1, .most = 86400},
                    "After how many seconds a peer that does not answer earns a "
                    "warning, or ends the job if it is out of reach.")};

  enum class FileClose { sync, cached };
  FileClose file_close = read_.choice<FileClose>(
      "WEFT_FILE_CLOSE", "sync|cached",
      "With sync, closing a file waits until its data is on the device. With cached, it does not.");

  std::string c_compiler = read_.text("WEFT_CC", "cc", "The command that weftcc runs.");

  std::string cxx_compiler = read_.text("WEFT_CXX", "c++", "The command that weftc++ runs.");

  std::string fortran_compiler =
      read_.text("WEFT_FC", "auto",
                 "The compiler that weftfort runs. With auto, the one that built Weft's modules.");

  std::string mpifort = read_.text(
      "WEFT_MPIFORT", "auto",
      "An mpifort of MPICH for weftfort to run, with its bindings. With auto, Weft has its own.");

  /// Whether ranks of one node, too, talk through the network. They must where the provider
  /// matches, since a wildcard receive cannot wait there and in shared memory at once.
  [[nodiscard]] bool is_all_network() const {
    return transport == Transport::tcp || transport == Transport::fabric ||
           matching == Matching::provider;
  }

  /// Every entry above, in order.
  [[nodiscard]] const std::vector<SettingRow>& rows() const { return read_.rows(); }
  /// One line for each name that was given but is no setting. Rank 0 logs them for the job.
  [[nodiscard]] std::vector<std::string> warnings() const { return read_.unknown_names(); }
};

/// This process's settings, read at the first call. Throws `Errc::setting` for a bad value.
const Settings& settings();

}  // namespace weft::impl

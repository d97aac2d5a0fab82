// Carries what the ranks and their supervisor print to the launcher's stdout and stderr.
#pragma once

#include <vector>

#include <deque>
#include <map>
#include <string>
#include "base/file_descriptor.hpp"
#include "cli/launch/line_merger.hpp"
#include "cli/launch/streams.hpp"

namespace weft::cli {

/// The ends that the job writes to.
struct OutputEnds {
  std::vector<impl::FileDescriptor> out;  ///< by rank
  std::vector<impl::FileDescriptor> err;  ///< by rank; closed where it is the same file as stdout
  impl::FileDescriptor supervisor;
  /// For all the jobs that this one spawns, whose own launchers write whole lines.
  impl::FileDescriptor spawned_out;
  impl::FileDescriptor spawned_err;
};

class Output {
 public:
  /// Opens a channel for each stream of the job.
  OutputEnds connect(int ranks, const Streams& streams);

  /// Forwards until `supervisor` hangs up. Calls `on_broken_pipe` when a reader has left.
  void forward_while_open(int supervisor, void (*on_broken_pipe)());
  /// Forwards what is still on its way.
  void finish();

  /// Whether output was lost for any other reason than that nobody reads it any more.
  [[nodiscard]] bool lost_any() const { return lost_any_; }

 private:
  struct Destination {
    int descriptor;
    LineMerger merger;
    std::vector<impl::FileDescriptor> sources;
    /// Of a file that was opened for the job.
    impl::FileDescriptor file;
  };

  Destination& destination_of(std::string_view pattern, int rank, Destination& usual);

  static impl::FileDescriptor add_source(Destination& to, std::string label, LineMerger::Kind kind);
  bool read(Destination& to, std::size_t source);
  bool write(Destination& to);

  std::deque<Destination> destinations_;
  std::map<std::string, Destination*> by_path_;
  Clock clock_;
  bool lost_any_ = false;
};

/// A reader that has stalled must not keep the launcher of a killed job alive. One that is only
/// slow still gets all of the output. From now on this process exits once 2 s pass without
/// progress. A signal handler may call it.
void exit_if_reader_stalls();

}  // namespace weft::cli

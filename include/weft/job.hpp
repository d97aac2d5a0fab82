#pragma once

#include <weft/communicator.hpp>
#include <weft/export.hpp>
#include <weft/store.hpp>

#include <memory>
#include <vector>

namespace weft {

enum class Threads : unsigned char {
  concurrent,  ///< any threads may call Weft at the same time
  serialized,  ///< the program promises one call at a time, which spares each call an atomic
};

/// This process's part in a parallel job. Several `Job`s, and MPI between `MPI_Init` and
/// `MPI_Finalize`, share it. Another may begin after the last has ended.
class WEFT_EXPORT Job {
 public:
  /// Joins the launcher's job. Without a launcher, this process is a job of one.
  Job() : Job{Threads::concurrent} {}
  explicit Job(Threads threads);
  /// Joins the `size` processes that give this store, which must hold no keys of an earlier job.
  /// The job keeps going after a loss. A process has one rank and one size for life.
  Job(std::shared_ptr<Store> store, detail::RankArgument rank, int size,
      Threads threads = Threads::concurrent);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  /// The last one waits for all ranks, the first time. If an exception is unwinding it, the job is
  /// aborted instead: when the process exits or two seconds later, so that a handler can first
  /// report the exception.
  ~Job();

  /// All ranks.
  [[nodiscard]] Communicator& world() { return world_; }
  [[nodiscard]] const Communicator& world() const { return world_; }
  /// This rank alone.
  [[nodiscard]] Communicator& self() { return self_; }
  [[nodiscard]] const Communicator& self() const { return self_; }

  /// The ranks of the world that this one knows to be lost, in a job that keeps going.
  [[nodiscard]] std::vector<Rank> lost() const;

  /// Ends every rank at once, with this exit status.
  [[noreturn]] static void abort(int status);

 private:
  void take_communicators();

  Communicator world_;
  Communicator self_;
  int exceptions_;
};

}  // namespace weft

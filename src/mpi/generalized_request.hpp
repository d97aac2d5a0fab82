#pragma once

#include <atomic>

#include "mpi/request.hpp"

namespace weft::mpi {

/// An operation that the program carries out itself, and completes from any thread.
class GeneralizedRequest : public SpecialRequest {
 public:
  struct Callbacks {
    MPI_Grequest_query_function* query;
    MPI_Grequest_free_function* free;
    MPI_Grequest_cancel_function* cancel;
    void* extra_state;
    /// Fortran's take all by reference, and give their error code in one more argument.
    bool are_fortran = false;
  };

  explicit GeneralizedRequest(const Callbacks& given) : callbacks{given} {}
  /// Fails for a request of another kind.
  static std::shared_ptr<GeneralizedRequest> from(MPI_Request handle);

  [[nodiscard]] bool is_complete() const override { return (state_ & completed) != 0; }
  void cancel() override;
  void inspect(StatusOut status) override;
  void finish(StatusOut status) override;
  void free(MPI_Request handle) override;
  void complete(MPI_Request handle);

  Callbacks callbacks;

 private:
  enum Event { completed = 1, freed = 2 };

  [[nodiscard]] int run_query(StatusOut status) const;
  void run_free() const;
  /// The later of the two events ends a request that nobody waits for.
  void note(Event event, MPI_Request handle);

  std::atomic<int> state_ = 0;
};

}  // namespace weft::mpi

#pragma once

#include "mpi/abi/abi.hpp"
#include "mpi/failure.hpp"

namespace weft::mpi {

/// The status, or the array of them, that a call fills in unless the program ignores it.
class StatusOut {
 public:
  StatusOut(MPI_Status* status, Argument argument)
      : status_{status == MPI_STATUS_IGNORE ? nullptr : not_null(status, argument)} {}

  [[nodiscard]] StatusOut operator[](std::size_t index) const {
    return StatusOut{status_ == nullptr ? nullptr : status_ + index};
  }

  void set(const Status& status) const {
    if (status_ != nullptr) abi::store(*status_, status);
  }
  void set_error(int code) const {
    if (status_ != nullptr) status_->MPI_ERROR = code;
  }
  void set_empty() const {
    set({});
    set_error(MPI_SUCCESS);
  }

  /// Sets it to what `work(Status&)` leaves, even if that throws, as a truncated receive does.
  template <class Work>
  [[gnu::always_inline]] void fill(Work work) const {
    Status status;
    try {
      work(status);
    } catch (...) {
      set(status);
      throw;
    }
    set(status);
  }

 private:
  explicit StatusOut(MPI_Status* status) : status_{status} {}

  MPI_Status* status_;
};

/// A status that a call reads or changes, and which therefore cannot be ignored.
template <class CStatus>
CStatus& given_status(CStatus* status) {
  if (status == MPI_STATUS_IGNORE) fail(MPI_ERR_ARG, "status is MPI_STATUS_IGNORE");
  return *not_null(status, "status");
}

}  // namespace weft::mpi

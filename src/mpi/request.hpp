// What a request handle stands for. For nearly all it is just the id of the core's request.
#pragma once

#include "comm/calls/requests.hpp"
#include "mpi/handle_table.hpp"
#include "mpi/status.hpp"

namespace weft::mpi {

/// A request that the core knows nothing of. Its methods mean what those of `Request` do.
class SpecialRequest {
 public:
  static inline constinit HandleTable<SpecialRequest, MPI_Request, abi::Kind::request> table;

  virtual ~SpecialRequest() = default;

  [[nodiscard]] virtual bool is_persistent() const { return false; }
  [[nodiscard]] virtual bool is_active() const { return true; }
  [[nodiscard]] virtual bool is_complete() const = 0;

  /// Only for an inactive one.
  virtual void start() {}
  virtual void cancel() {}
  virtual void inspect(StatusOut status) { status.set({}); }
  /// Unless it is persistent, its handle has ended by now.
  virtual void finish(StatusOut status) { inspect(status); }
  virtual void free(MPI_Request handle) { table.remove(handle, "request"); }
};

/// Says that the callbacks of a generalised request are Fortran's.
void use_fortran_callbacks(MPI_Request request);

/// Null stands for an operation that is over already.
inline MPI_Request handle_of(const impl::Request* request) {
  if (request == nullptr) return abi::completed_request();
  return abi::handle_from<MPI_Request>(
      abi::encode(abi::Origin::core, abi::Kind::request, impl::id_of(*request)));
}

/// Null unless it is a live request of the core's, with a handle of this kind.
inline impl::Request* find_core_request(abi::Kind kind, abi::HandleBits bits) {
  if (!abi::is_from(abi::Origin::core, kind, bits)) return nullptr;
  return impl::find_request(impl::RequestId{abi::payload_of(bits)});
}

/// A request handle that has been checked. It may be null. Errors go to the error handler of the
/// request's communicator.
class Request {
 public:
  [[gnu::always_inline]] explicit Request(MPI_Request handle)
      : handle_{handle}, core_{find_core_request(abi::Kind::request, abi::bits_of(handle))} {
    if (core_ == nullptr && handle != abi::completed_request() && handle != MPI_REQUEST_NULL) {
      special_ = &SpecialRequest::table.at(handle, "request");
    }
  }

  /// Null unless it is one of the core's.
  [[nodiscard]] impl::Request* core() const { return core_; }

  [[nodiscard]] bool is_persistent() const {
    if (core_ != nullptr) return impl::is_persistent(*core_);
    return special_ != nullptr && special_->is_persistent();
  }

  /// False if it is null, or persistent and not started.
  [[nodiscard]] bool is_active() const {
    if (core_ != nullptr) return impl::is_active(*core_);
    return special_ != nullptr ? special_->is_active() : handle_ != MPI_REQUEST_NULL;
  }

  /// Also true if it is not active, and for a wildcard receive that a loss has interrupted. That
  /// one gives an error in place of a status, and stays as it is.
  [[nodiscard]] bool is_complete() const {
    if (core_ != nullptr) return impl::is_complete(*core_) || impl::is_interrupted(*core_);
    return special_ == nullptr || special_->is_complete();
  }

  void wait() const {
    if (core_ != nullptr && !impl::is_complete(*core_)) impl::wait_unless_interrupted(*core_);
    if (special_ != nullptr) wait_for_special();
  }

  /// Gives the status of a complete request, and then throws its error if it has one.
  void inspect(StatusOut status) const;

  /// As `inspect`. Even when it throws, it sets `handle` to null or leaves the request inactive.
  [[gnu::always_inline]] void finish(MPI_Request& handle, StatusOut status) const {
    if (handle_ == abi::completed_request()) {
      handle = MPI_REQUEST_NULL;
      return status.set({});
    }
    if (core_ == nullptr || impl::is_persistent(*core_) || !impl::is_complete(*core_)) {
      return finish_unusual(handle, status);
    }
    handle = MPI_REQUEST_NULL;
    finish_core(status);
  }

  // These fail for a null request.
  void start() const;
  void cancel() const;
  void free(MPI_Request& handle) const;

  /// Runs `work` on the core's request, which it must be.
  template <class Work>
  void with_core(Work work) const try {
    refuse_null();
    if (core_ == nullptr) fail(MPI_ERR_REQUEST, "the request is of another kind");
    work(*core_);
  } catch (const std::exception&) {
    throw failure();
  }

 private:
  [[gnu::always_inline]] void finish_core(StatusOut status) const {
    Status found;
    try {
      impl::inspect(*core_, found);  // before `finish`, after which the communicator may be gone
    } catch (const std::exception&) {
      finish_failed(status);
    }
    impl::finish(*core_, found);
    status.set(found);
  }

  void wait_for_special() const;
  void refuse_interrupted() const;
  void finish_unusual(MPI_Request& handle, StatusOut status) const;
  [[noreturn, gnu::cold]] void finish_failed(StatusOut status) const;
  /// The exception that is being handled, as an error of this request.
  [[nodiscard]] Failure failure() const;
  void refuse_null() const;

  MPI_Request handle_;
  impl::Request* core_;
  SpecialRequest* special_ = nullptr;
};

}  // namespace weft::mpi

// Converting communicators between MPI and the C++ API.

// These come first: they name the core's classes unqualified, and the C++ API has namesakes.
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"

#include <weft/mpi.hpp>

#include <mutex>

#include "api/edge.hpp"

namespace weft {
namespace {

using mpi::Comm;

/// Threads may ask for the handle of one communicator at the same time.
std::mutex handle_mutex;

void require_mpi() {
  if (!mpi::is_running()) {
    impl::fail(Errc::communicator, "MPI is not initialised, or has been finalised");
  }
}

/// Null if it has none now.
Comm* with_handle(const impl::Communicator& core) {
  Comm* const comm = Comm::of(core).get();
  return comm != nullptr && Comm::table.find(comm->handle()) == comm ? comm : nullptr;
}

// NOLINTNEXTLINE(bugprone-exception-escape): `guard` gives every error to the handler
void free_handle(const impl::Communicator& core) noexcept {
  if (!mpi::is_running()) return;
  if (Comm* const comm = with_handle(core)) {
    mpi::guard("MPI_Comm_free", [&] { comm->free(); }, [&] { return comm; });
  }
}

}  // namespace

Communicator WEFT_ABI_NAMESPACE::from_mpi(MPI_Comm handle) {
  return detail::as_call("from_mpi", [&] {
    if (handle == MPI_COMM_NULL) return Communicator{};
    require_mpi();
    const Comm* const comm = Comm::table.find(handle);
    if (comm == nullptr) {
      impl::fail(Errc::communicator, "{:#x} is not a communicator", mpi::abi::bits_of(handle));
    }
    if (comm->core().is_inter()) {
      impl::fail(Errc::unsupported, "the C++ API has no intercommunicators");
    }
    return detail::wrap(comm->core().shared_from_this());
  });
}

MPI_Comm WEFT_ABI_NAMESPACE::to_mpi(const Communicator& communicator) {
  if (!communicator) return MPI_COMM_NULL;
  return detail::as_call("to_mpi", [&] {
    require_mpi();
    detail::Ownership& ownership = *detail::Access::state(communicator).ownership;
    const std::lock_guard lock{handle_mutex};
    if (const Comm* const comm = with_handle(*ownership.core)) return comm->handle();
    ownership.free_handle = free_handle;
    return Comm::adopt(ownership.core).handle();
  });
}

}  // namespace weft

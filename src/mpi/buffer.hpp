// From a buffer, a count and a datatype to the view that the core takes.
#pragma once

#include "mpi/datatype.hpp"

namespace weft::mpi {

/// What an error calls the arguments that describe a buffer.
struct BufferNames {
  const char* address;
  const char* count;
  const char* datatype = "datatype";
};

inline constexpr BufferNames only_buffer{"buf", "count"};
inline constexpr BufferNames send_buffer{"sendbuf", "sendcount", "sendtype"};
inline constexpr BufferNames receive_buffer{"recvbuf", "recvcount", "recvtype"};

[[gnu::always_inline]] inline impl::View view_of(const void* address, MPI_Count count,
                                                 MPI_Datatype datatype,
                                                 BufferNames names = only_buffer) {
  // Programs pass no type with no data, and MPICH lets them.
  if (count == 0 && datatype == MPI_DATATYPE_NULL) [[unlikely]] {
    return {};
  }
  return checked_view(address, count, committed_type(datatype, names.datatype), names.address,
                      names.count);
}

}  // namespace weft::mpi

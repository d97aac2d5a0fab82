// Packing into a program's own buffer, natively or as external32.
#include <string_view>

#include "data/external32.hpp"
#include "mpi/communicator.hpp"
#include "mpi/datatype.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

/// Takes the next `bytes` of a packed buffer, and moves `position` past them.
template <class Position>
impl::View take(const void* buffer, Argument buffer_name, Position size, Argument size_name,
                Position& position, std::size_t bytes) {
  const std::size_t end = not_negative(size, size_name);
  const std::size_t start = not_negative(position, "position", MPI_ERR_ARG);
  if (start > end || bytes > end - start) {
    fail(MPI_ERR_TRUNCATE, "{} is {}, too little for {} bytes at position {}", size_name, size,
         bytes, position);
  }
  if (buffer == nullptr && bytes != 0) fail_buffer(buffer, buffer_name);
  position += static_cast<Position>(bytes);
  return impl::View::of(buffer, end).part(start, bytes);
}

void check_representation(std::string_view datarep) {
  if (datarep != "external32") {
    fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is '{}', but must be 'external32'", datarep);
  }
}

}  // namespace

WEFT_MPI_COUNTED(MPI_Pack, const void* inbuf, Count incount, MPI_Datatype datatype, void* outbuf,
                 Count outsize, Count& position, [[maybe_unused]] Comm& comm) {
  const impl::View data =
      checked_view(inbuf, incount, committed_type(datatype), "inbuf", "incount");
  impl::copy(take(outbuf, "outbuf", outsize, "outsize", position, data.size), data);
}

WEFT_MPI_COUNTED(MPI_Unpack, const void* inbuf, Count insize, Count& position, void* outbuf,
                 Count outcount, MPI_Datatype datatype, [[maybe_unused]] Comm& comm) {
  const impl::View data =
      checked_view(outbuf, outcount, committed_type(datatype), "outbuf", "outcount");
  impl::copy(data, take(inbuf, "inbuf", insize, "insize", position, data.size));
}

WEFT_MPI_COUNTED(MPI_Pack_size, Count incount, const Type& datatype, [[maybe_unused]] Comm& comm,
                 Count& size) {
  const std::size_t count = not_negative(incount, "incount");
  size = count_or_undefined<Count>(datatype.data().view(nullptr, count).size);
}

WEFT_MPI_COUNTED(MPI_Pack_external, std::string_view datarep, const void* inbuf, Count incount,
                 MPI_Datatype datatype, void* outbuf, Offset outsize, Offset& position) {
  check_representation(datarep);
  const impl::Datatype& type = committed_type(datatype);
  const impl::View data = checked_view(inbuf, incount, type, "inbuf", "incount");
  const impl::View packed =
      take(outbuf, "outbuf", outsize, "outsize", position, impl::external32_size(type, incount));
  impl::pack_external32(packed.base, data, incount, type);
}

WEFT_MPI_COUNTED(MPI_Unpack_external, std::string_view datarep, const void* inbuf, Offset insize,
                 Offset& position, void* outbuf, Count outcount, MPI_Datatype datatype) {
  check_representation(datarep);
  const impl::Datatype& type = committed_type(datatype);
  const impl::View data = checked_view(outbuf, outcount, type, "outbuf", "outcount");
  const impl::View packed =
      take(inbuf, "inbuf", insize, "insize", position, impl::external32_size(type, outcount));
  impl::unpack_external32(packed.base, data, outcount, type);
}

WEFT_MPI_COUNTED(MPI_Pack_external_size, std::string_view datarep, Count incount,
                 const Type& datatype, Offset& size) {
  check_representation(datarep);
  size = count_or_undefined<Offset>(
      impl::external32_size(datatype.data(), not_negative(incount, "incount")));
}

}  // namespace weft::mpi

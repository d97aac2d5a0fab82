#include "mpi/collective.hpp"

namespace weft::mpi {

void ReceivedBlocks::narrow(void* address, MPI_Count count, MPI_Datatype type, Bytes sent) {
  narrowed_ = impl::narrowed(count, committed_type(type, receive_buffer.datatype), sent);
  blocks_.first = narrowed_->view(address, 1);
}

void UnequalBlocks::prepare(const void* counts, const void* displacements, std::size_t blocks) {
  if (blocks == 0) return;
  not_null(counts, "the array of counts");
  not_null(displacements, "the array of displacements");
  views_.reserve(blocks);
}

void UnequalBlocks::add(const void* address, MPI_Count count, const impl::Datatype& type,
                        std::ptrdiff_t offset) {
  // From MPI_BOTTOM a displacement is a whole address, and no data lies in the first page.
  constexpr std::ptrdiff_t lowest_address = 4096;
  const bool is_invalid =
      address == MPI_IN_PLACE || (address == nullptr && offset < lowest_address);
  if (is_invalid) checked_view(address, count, type, names_.address, names_.count);
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(address) + offset;
  views_.push_back(
      type.view(reinterpret_cast<const void*>(start), not_negative(count, names_.count)));
}

}  // namespace weft::mpi

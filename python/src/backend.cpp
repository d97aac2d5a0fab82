// A group's life, its memory, and the way from a call to its work.
#include "backend.hpp"

#include <ATen/ATen.h>

#include <weft/error.hpp>
#include <weft/memory.hpp>

#include "membership.hpp"
#include "work.hpp"

namespace weft_torch {

Backend::Backend(const c10d::DistributedBackendOptions& options, bool (*is_handling_exception)())
    : c10d::Backend{options.group_rank, options.group_size},
      ranks_{std::make_shared<weft::Communicator>(join_group(options))},
      limit_{std::chrono::round<Milliseconds>(options.timeout)},
      is_default_group_{options.global_ranks_in_group.empty()},
      is_handling_exception_{is_handling_exception} {}

Backend::~Backend() {
  sequencer_->close();
  message_sequencer_->close();
}

// A rank that is unwinding must get to print its traceback, so it waits for nobody.
void Backend::shutdown() {
  if (is_shut_down_ || is_handling_exception_()) return;
  sequencer_->drain();
  message_sequencer_->drain();
  is_shut_down_ = true;
  if (is_default_group_) leave_job(*ranks_);
}

void Backend::abort() {
  if (is_shut_down_.exchange(true)) return;
  note_failure();
  ranks_->revoke();
}

// The node's other ranks reduce straight out of the pool.
at::Tensor Backend::allocateTensor(long size, at::TensorOptions options) {
  if (!options.device().is_cpu()) return at::empty({size}, options);
  try {
    const auto block = std::make_shared<weft::Buffer<std::byte>>(size * options.dtype().itemsize(),
                                                                 weft::uninitialized);
    return at::from_blob(block->data(), {size}, [block](void*) {}, options);
  } catch (const weft::Error& error) {
    C10_THROW_ERROR(DistBackendError, error.what());
  }
}

Backend::WorkPtr Backend::issue(const char* name, c10d::OpType type, Milliseconds timeout,
                                Call call) {
  TORCH_CHECK(!is_shut_down_, "weft: ", name, " was called on a group that has been destroyed");
  const Milliseconds limit = timeout == c10d::kUnsetTimeout ? limit_.load() : timeout;
  auto operation = std::make_shared<Operation>(name, ranks_, limit, std::move(call.staging),
                                               std::move(call.starts));
  if (c10d::isP2POp(type)) {
    operation->start();
    return c10::make_intrusive<Work>(rank_, type, std::move(operation), message_sequencer_);
  }
  ++collectives_;
  sequencer_->start(operation);
  return c10::make_intrusive<Work>(rank_, type, std::move(operation), sequencer_);
}

weft::Rank Backend::checked(std::int64_t rank) const {
  TORCH_CHECK_VALUE(rank >= 0 && rank < size_, "weft: rank ", rank, " is not among the group's ",
                    size_);
  return weft::Rank{static_cast<int>(rank)};
}

void Backend::require_one_for_each_rank(const Tensors& list) const {
  TORCH_CHECK_VALUE(std::ssize(list) == size_, "weft: the list has ", list.size(),
                    " tensors, but the group has ", size_, " ranks");
}

}  // namespace weft_torch

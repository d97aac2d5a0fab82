#include "zero_copy/shared_table.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "base/error.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/common_error.hpp"
#include "comm/construction.hpp"
#include "comm/job.hpp"
#include "comm/job_state.hpp"
#include "rma/heap.hpp"

namespace weft::impl::lending {
namespace {

/// One process's mapping of its node's copy. The copy's first region counts the mappings.
class NodeCopy {
 public:
  static std::size_t file_size_for(std::size_t size) {
    return region_alignment + round_up(size, region_alignment);
  }

  NodeCopy(FileOffset offset, std::size_t size)
      : offset_{offset}, size_{size}, mapping_{file().map(offset, file_size_for(size))} {
    ++users();
  }
  // A forked child was not counted.
  ~NodeCopy() {
    if (!file().is_inherited() && --users() == 0) file().discard(offset_, file_size_for(size_));
  }
  NodeCopy(const NodeCopy&) = delete;
  NodeCopy& operator=(const NodeCopy&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const {
    return {mapping_.get() + region_alignment, size_};
  }
  void protect() const {
    if (::mprotect(bytes().data(), size_, PROT_READ) != 0) {
      fail_system("cannot make a table of {} bytes read-only", size_);
    }
  }

 private:
  static const SharedFile& file() { return job_state().node.file(); }
  [[nodiscard]] std::atomic<int>& users() const {
    return *reinterpret_cast<std::atomic<int>*>(mapping_.get());
  }

  FileOffset offset_;
  std::size_t size_;
  Mapping mapping_;
};

template <class T>
T broadcast_value(Communicator& ranks, T value, Rank root) {
  broadcast(ranks, View::of(&value, sizeof value), root);
  return value;
}

/// Runs `step` on every rank. If it throws on any, this throws on all, with the lowest rank's
/// cause.
template <class Step>
void on_all_or_none(Communicator& ranks, const Step& step) {
  std::exception_ptr failure;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  share_outcome(ranks, failure, 0, Errc::argument);
}

struct Extent {
  std::size_t count = 0;
  std::size_t value_size = 0;
};

/// In bytes.
std::size_t agree_on_size(Communicator& ranks, Rank root, const Extent& own) {
  const Extent extent = broadcast_value(ranks, own, root);
  std::size_t size = 0;
  on_all_or_none(ranks, [&] {
    if (extent.value_size != own.value_size) {
      fail(Errc::type, "the root's values have {} bytes, but this rank's have {}",
           extent.value_size, own.value_size);
    }
    if (__builtin_mul_overflow(extent.count, extent.value_size, &size)) {
      fail(Errc::memory, "{} values of {} bytes are not available", extent.count,
           extent.value_size);
    }
    rma::require_available(size);
  });
  return size;
}

}  // namespace

Table share_table(Communicator& ranks, Rank root, std::size_t count, std::size_t value_size,
                  const detail::Callable<void(std::span<std::byte>)>& fill) {
  if (ranks.is_inter()) fail(Errc::communicator, "an intercommunicator cannot share a table");
  const std::size_t size = agree_on_size(ranks, root, {count, value_size});
  if (size == 0) return {};

  // The root comes first on its node, and among the nodes' first ranks.
  const int key = ranks.rank() == root ? 0 : 1;
  const CommunicatorPtr node = split(ranks, own_node_in(ranks), key);
  const bool leads = node->rank() == 0;
  const CommunicatorPtr leaders = split(ranks, leads ? std::optional{0} : std::nullopt, key);
  const FileOffset offset = broadcast_value(
      *node, leads ? job_state().node.reserve(NodeCopy::file_size_for(size)) : 0, Rank{0});

  std::shared_ptr<NodeCopy> copy;
  on_all_or_none(ranks, [&] {
    copy = std::make_shared<NodeCopy>(offset, size);
    if (ranks.rank() == root) fill(copy->bytes());
  });
  if (leads) broadcast(*leaders, View::of(copy->bytes().data(), copy->bytes().size()), Rank{0});
  // This also keeps each rank from reading before its leader has the data.
  on_all_or_none(ranks, [&] { copy->protect(); });
  return {{copy, copy->bytes().data()}, size};
}

}  // namespace weft::impl::lending

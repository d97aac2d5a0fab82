#include "transport/shm/node.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace weft::impl {
namespace {

using CpuWords = std::array<std::uint64_t, sizeof(CpuSet) / sizeof(std::uint64_t)>;

}  // namespace

struct alignas(line_pair) Node::Head {
  std::atomic<std::uint64_t> reserved;
  std::atomic<int> joined;
  /// Every core that some member may run on.
  std::array<std::atomic<std::uint64_t>, CpuWords{}.size()> cores;
};

Node::Node(SharedFile file, Group members, Process self, int contexts)
    : file_{std::move(file)},
      members_{std::move(members)},
      self_{self},
      inbox_length_{round_up(members_.size() + 2, line_pair / sizeof(FileOffset))},
      contexts_(contexts),
      table_size_{round_up(
          sizeof(Head) +
              members_.size() * (sizeof(Member) + contexts_ * inbox_length_ * sizeof(FileOffset)),
          region_alignment)},
      table_{file_.map(0, table_size_)},
      head_{reinterpret_cast<Head*>(table_.get())},
      entries_{reinterpret_cast<Member*>(head_ + 1)},
      token_{random_word()} {
  introduce_self();
}

void Node::introduce_self() {
  Member& entry = member(self_);
  entry.pid = ::getpid();
  entry.socket = own_socket();
  entry.token = token_;
  entry.token_address = reinterpret_cast<std::uintptr_t>(&token_);

  const auto cores = std::bit_cast<CpuWords>(cpus_of(0));
  for (std::size_t word = 0; word < cores.size(); ++word) {
    if (cores[word] != 0) head_->cores[word] |= cores[word];
  }
  ++head_->joined;
}

bool Node::have_all_joined() const { return head_->joined == members_.size(); }

Rank Node::index_of(Process process) const {
  const std::optional<Rank> index = members_.rank_of(process);
  if (!index) fail(Errc::unsupported, "rank {} is on another node", process);
  return *index;
}

Node::Inbox Node::inbox(Process process, int context) const {
  auto* const inboxes = reinterpret_cast<std::atomic<FileOffset>*>(entries_ + members_.size());
  return Inbox{inboxes + (index_of(process) * contexts_ + context) * inbox_length_};
}

FileOffset Node::reserve(std::size_t size) {
  return table_size_ + head_->reserved.fetch_add(round_up(size, region_alignment));
}

bool Node::is_reserved(FileOffset offset) const {
  return offset >= table_size_ && offset - table_size_ < head_->reserved;
}

CpuSet Node::cpus() const {
  CpuWords cores{};
  std::ranges::copy(head_->cores, cores.begin());
  return std::bit_cast<CpuSet>(cores);
}

}  // namespace weft::impl

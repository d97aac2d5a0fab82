#include "transport/shm/node.hpp"

#include <sched.h>

#include <array>
#include <bit>
#include <chrono>

#include "base/error.hpp"
#include "boot/socket.hpp"

namespace weft::impl {
namespace {

using CoreSet = std::array<std::uint64_t, 128>;

}  // namespace

struct alignas(line_pair) Node::Head {
  std::atomic<std::uint64_t> reserved;
  std::atomic<int> joined;
  /// Every core that some member may run on.
  std::array<std::atomic<std::uint64_t>, CoreSet{}.size()> cores;
};

Node::Node(SharedFile file, Group members, Process self)
    : file_{std::move(file)},
      members_{std::move(members)},
      self_{self},
      inbox_length_{round_up(members_.size() + 1, line_pair / sizeof(FileOffset))},
      table_size_{round_up(
          sizeof(Head) + members_.size() * (sizeof(Member) + inbox_length_ * sizeof(FileOffset)),
          region_alignment)},
      table_{file_.map(0, table_size_)},
      head_{reinterpret_cast<Head*>(table_.get())},
      entries_{reinterpret_cast<Member*>(head_ + 1)},
      token_(std::chrono::steady_clock::now().time_since_epoch().count()) {
  introduce_self();
}

void Node::introduce_self() {
  Member& entry = member(self_);
  entry.pid = ::getpid();
  entry.socket = own_socket();
  entry.token = token_;
  entry.token_address = reinterpret_cast<std::uintptr_t>(&token_);

  CoreSet cores{};
  ::sched_getaffinity(0, sizeof cores, reinterpret_cast<cpu_set_t*>(cores.data()));
  for (std::size_t word = 0; word < cores.size(); ++word) {
    if (cores[word] != 0) head_->cores[word] |= cores[word];
  }
  ++head_->joined;
}

Rank Node::index_of(Process process) const {
  const std::optional<Rank> index = members_.rank_of(process);
  if (!index) fail(Errc::unsupported, "rank {} is on another node", process);
  return *index;
}

std::atomic<FileOffset>* Node::inbox(Process process) const {
  auto* const inboxes = reinterpret_cast<std::atomic<FileOffset>*>(entries_ + members_.size());
  return inboxes + index_of(process) * inbox_length_;
}

FileOffset Node::reserve(std::size_t size) {
  return table_size_ + head_->reserved.fetch_add(round_up(size, region_alignment));
}

bool Node::is_reserved(FileOffset offset) const {
  return offset >= table_size_ && offset - table_size_ < head_->reserved;
}

bool Node::is_crowded() const {
  int cores = 0;
  for (const auto& word : head_->cores) cores += std::popcount(word.load());
  return head_->joined < members_.size() || cores < members_.size();
}

}  // namespace weft::impl

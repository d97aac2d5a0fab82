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
  alignas(line_pair) std::atomic<std::uint64_t> freed_ranges;
  /// Every core that some member may run on.
  alignas(line_pair) std::array<std::atomic<std::uint64_t>, CpuWords{}.size()> cores;
};

Node::Node(SharedFile file, Group members, Process self, int contexts)
    : file_{std::move(file)},
      members_{std::move(members)},
      self_{self},
      mailrooms_start_{sizeof(Head) + members_.size() * sizeof(Member) +
                       round_up(words_for_bits(members_.size()) * 8, line_pair)},
      table_size_{round_up(
          mailrooms_start_ + Mailroom::size_for(members_.size()) * members_.size() * contexts,
          region_alignment)},
      table_{file_.map(0, table_size_)},
      head_{reinterpret_cast<Head*>(table_.get())},
      entries_{reinterpret_cast<Member*>(head_ + 1)},
      token_{random_word()},
      spans_{std::make_unique<SpanStock>(file_, head_->freed_ranges)} {
  introduce_self();
}

void Node::introduce_self() {
  Member& entry = member(self_);
  const std::size_t index = index_of(self_);
  entry.doorbell.enlist(sleepers()[index / 64], std::uint64_t{1} << index % 64);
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

Mailroom Node::mailroom(Process process, int context) const {
  const std::size_t members = members_.size();
  const std::size_t index = context * members + index_of(process);
  return {table_.get() + mailrooms_start_ + index * Mailroom::size_for(members), members};
}

std::atomic<std::uint64_t>* Node::sleepers() const {
  return reinterpret_cast<std::atomic<std::uint64_t>*>(entries_ + members_.size());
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

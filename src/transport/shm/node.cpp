#include "transport/shm/node.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace weft::impl {
namespace {

// The file has room for millions. A job that fills its own goes on beside the first job.
constexpr std::size_t arena_size = std::size_t{1} << 40;

// The bytes of a table that its job's members lock, and the processes that have admitted any.
FileOffset lock_of_members(FileOffset table) { return table; }
FileOffset lock_of_hosts(FileOffset table) { return table + 1; }

std::optional<NodeTable> first_table_for(const SharedFile& file, FileOffset arena) {
  return arena != 0 ? std::optional{NodeTable{file, 0, 0, 0}} : std::nullopt;
}

}  // namespace

FileOffset Node::reserve_arena(const SharedFile& file) {
  return NodeTable{file, 0, 0, 0}.head().reserved.fetch_add(arena_size);
}

Node::Node(SharedFile file, Group members, Process self, int contexts, FileOffset arena)
    : file_{std::move(file)},
      members_{std::move(members)},
      self_{self},
      table_{file_, arena, static_cast<std::size_t>(members_.size()),
             static_cast<std::size_t>(contexts)},
      first_table_{first_table_for(file_, arena)},
      file_head_{(first_table_ ? *first_table_ : table_).head()},
      token_{random_word()},
      spans_{std::make_unique<SpanStock>(file_, file_head_.freed_ranges)} {
  FileOffset unset = 0;
  table_.head().reserved.compare_exchange_strong(unset, table_.end());
  if (arena != 0) file_.lock_shared(lock_of_members(arena));
  introduce_self();
}

void Node::introduce_self() {
  Member& entry = member(self_);
  const std::size_t index = index_of(self_);
  entry.doorbell.enlist(table_.sleepers()[index / 64], std::uint64_t{1} << index % 64);
  entry.pid = ::getpid();
  entry.socket = own_socket();
  entry.token = token_;
  entry.token_address = reinterpret_cast<std::uintptr_t>(&token_);

  const auto cores = std::bit_cast<NodeTable::CpuWords>(cpus_of(0));
  for (std::size_t word = 0; word < cores.size(); ++word) {
    if (cores[word] != 0) table_.head().cores[word] |= cores[word];
  }
  ++table_.head().joined;
}

bool Node::have_all_joined() const { return table_.head().joined == members_.size(); }

Rank Node::index_of(Process process) const {
  const std::optional<Rank> index = members_.rank_of(process);
  if (!index) fail(Errc::unsupported, "rank {} is on another node", process);
  return *index;
}

bool Node::contains(Process process) const {
  if (members_.contains(process)) return true;
  const std::lock_guard lock{guests_mutex_};
  return guests_.contains(process);
}

Node::Place Node::place_of(Process process) const {
  if (const std::optional<Rank> index = members_.rank_of(process)) {
    return {&table_, static_cast<std::size_t>(*index)};
  }
  const std::lock_guard lock{guests_mutex_};
  const auto guest = guests_.find(process);
  if (guest == guests_.end()) fail(Errc::unsupported, "rank {} is on another node", process);
  return guest->second;
}

Node::Member& Node::member(Process process) const {
  const auto [table, index] = place_of(process);
  return table->member(index);
}

Mailroom Node::mailroom(Process process, int context) const {
  const auto [table, index] = place_of(process);
  return table->mailroom(index, context);
}

FileOffset Node::reserve(std::size_t size) {
  const std::size_t length = round_up(size, region_alignment);
  const FileOffset start = table_.head().reserved.fetch_add(length);
  if (!first_table_ || start + length <= table_.offset() + arena_size) return start;
  return file_head_.reserved.fetch_add(length);
}

bool Node::is_reserved(FileOffset offset) const {
  return (offset < table_.offset() || offset >= table_.end()) && offset < file_head_.reserved;
}

CpuSet Node::cpus() const {
  NodeTable::CpuWords cores{};
  std::ranges::copy(table_.head().cores, cores.begin());
  return std::bit_cast<CpuSet>(cores);
}

Seat Node::own_seat() const { return {table_.offset(), members_.size(), index_of(self_)}; }

void Node::admit(Process guest, const Seat& seat) {
  const std::lock_guard lock{guests_mutex_};
  if (seat.table != 0) file_.lock_shared(lock_of_hosts(seat.table));
  const auto table = guest_tables_.try_emplace(seat.table, file_, seat.table, seat.members, 1);
  guests_.emplace(guest, Place{&table.first->second, static_cast<std::size_t>(seat.index)});
}

std::vector<Group> Node::list_exited_guests() const {
  const std::lock_guard lock{guests_mutex_};
  std::map<FileOffset, std::vector<Process>> by_table;
  for (const auto& [guest, place] : guests_) by_table[place.table->offset()].emplace_back(guest);
  std::vector<Group> exited;
  for (auto& [table, guests] : by_table) {
    if (table != 0 && !file_.is_locked_by_others(lock_of_members(table))) {
      exited.emplace_back(std::move(guests));
    }
  }
  return exited;
}

void Node::dismiss(const Group& guests) {
  const std::lock_guard lock{guests_mutex_};
  const FileOffset arena = guests_.at(guests[Rank{0}]).table->offset();
  for (const Process guest : guests.members()) guests_.erase(guest);
  guest_tables_.erase(arena);
  file_.unlock(lock_of_hosts(arena));
  if (!file_.is_locked_by_others(lock_of_hosts(arena))) spans_->free(arena, arena_size);
}

}  // namespace weft::impl

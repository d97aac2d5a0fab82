// The processes that share memory with this one: its job's *members* on this node, and *guests*,
// which are those of spawned or spawning jobs in the same file.
//
// A spawned job reserves from an *arena* of the file, so that all it leaves can be given back at
// once. File locks, which end with their process, tell when nobody uses an arena any more.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "process/group.hpp"
#include "transport/shm/node_table.hpp"
#include "transport/shm/peer_memory.hpp"
#include "transport/shm/shared_file.hpp"

namespace weft::impl {

class Node {
 public:
  using Member = NodeTable::Member;

  /// For a spawned job, in a file that has its first table already.
  static FileOffset reserve_arena(const SharedFile& file);

  /// All members must give the same number of contexts, and the same arena.
  Node(SharedFile file, Group members, Process self, int contexts = 1, FileOffset arena = 0);

  [[nodiscard]] const Group& members() const { return members_; }
  [[nodiscard]] Process self() const { return self_; }
  [[nodiscard]] const SharedFile& file() const { return file_; }
  [[nodiscard]] SpanStock& spans() const { return *spans_; }

  /// A member's local rank: its index among the members.
  [[nodiscard]] Rank index_of(Process process) const;

  // These know the guests too, who use only the first context.
  [[nodiscard]] bool contains(Process process) const;
  struct Place {
    const NodeTable* table;
    std::size_t index;
  };
  [[nodiscard]] Place place_of(Process process) const;
  [[nodiscard]] Member& member(Process process) const;
  [[nodiscard]] Mailroom mailroom(Process process, int context) const;

  /// A range of the file that nobody has used or will be given again, so it starts as zeros.
  FileOffset reserve(std::size_t size);
  /// Whether `reserve` may have given this byte to some process.
  [[nodiscard]] bool is_reserved(FileOffset offset) const;

  /// Whether every member has made its `Node`.
  [[nodiscard]] bool have_all_joined() const;
  /// Where any member that has joined may run.
  [[nodiscard]] CpuSet cpus() const;

  /// What another job's process needs to `admit` this one.
  [[nodiscard]] Seat own_seat() const;
  /// Repeating it changes nothing.
  void admit(Process guest, const Seat& seat);
  /// The guests of each job whose processes on this node have all exited.
  [[nodiscard]] std::vector<Group> list_exited_guests() const;
  /// For one of those groups, which nothing in this process may use any more. The last process to
  /// dismiss a job gives its arena back.
  void dismiss(const Group& guests);

 private:
  void introduce_self();

  SharedFile file_;
  Group members_;
  Process self_;
  NodeTable table_;
  /// Of a spawned job, the head of the file's first table.
  std::optional<NodeTable> first_table_;
  NodeTable::Head& file_head_;
  std::uint64_t token_;
  std::unique_ptr<SpanStock> spans_;

  mutable std::mutex guests_mutex_;
  std::map<FileOffset, NodeTable> guest_tables_;
  std::map<int, Place> guests_;
};

}  // namespace weft::impl

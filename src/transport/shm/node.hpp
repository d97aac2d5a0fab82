// The processes that share memory with this one, and the table in which they find each other.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

#include "base/doorbell.hpp"
#include "process/cpus.hpp"
#include "process/group.hpp"
#include "transport/shm/mailroom.hpp"
#include "transport/shm/peer_memory.hpp"
#include "transport/shm/shared_file.hpp"

namespace weft::impl {

class Node {
 public:
  /// A member fills in its entry before it sends anything.
  struct alignas(line_pair) Member {
    Doorbell doorbell;
    pid_t pid;
    int socket;
    /// A random value and its address in the member, by which others check whom `pid` names.
    std::uint64_t token;
    std::uint64_t token_address;
  };

  /// All members must give the same number of contexts.
  Node(SharedFile file, Group members, Process self, int contexts = 1);

  [[nodiscard]] const Group& members() const { return members_; }
  [[nodiscard]] Process self() const { return self_; }
  [[nodiscard]] const SharedFile& file() const { return file_; }
  [[nodiscard]] SpanStock& spans() const { return *spans_; }

  /// A process's local rank: its index among the members.
  [[nodiscard]] Rank index_of(Process process) const;
  [[nodiscard]] Member& member(Process process) const { return entries_[index_of(process)]; }
  [[nodiscard]] Mailroom mailroom(Process process, int context) const;
  /// A bit for each member, by local rank, that is set while it may be asleep.
  [[nodiscard]] std::atomic<std::uint64_t>* sleepers() const;

  /// A range of the file that nobody has used or will be given again, so it starts as zeros.
  FileOffset reserve(std::size_t size);
  /// Whether `reserve` has given this byte to some member.
  [[nodiscard]] bool is_reserved(FileOffset offset) const;

  /// Whether every member has made its `Node`.
  [[nodiscard]] bool have_all_joined() const;
  /// Where any member that has joined may run.
  [[nodiscard]] CpuSet cpus() const;

 private:
  struct Head;

  void introduce_self();

  SharedFile file_;
  Group members_;
  Process self_;
  /// The table has the head, the members' entries, the sleepers' bits, and the mailrooms from here.
  std::size_t mailrooms_start_;
  std::size_t table_size_;
  Mapping table_;
  Head* head_;
  Member* entries_;
  std::uint64_t token_;
  std::unique_ptr<SpanStock> spans_;
};

}  // namespace weft::impl

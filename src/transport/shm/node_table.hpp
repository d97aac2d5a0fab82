// Where one job's processes on a node find each other. It starts that job's range of the node's
// file, and has a head, the members' entries, the sleepers' bits and the mailrooms.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "base/doorbell.hpp"
#include "process/cpus.hpp"
#include "transport/shm/mailroom.hpp"

namespace weft::impl {

/// A process's place in the node's file. It has no padding, so it can be sent as it is.
struct Seat {
  FileOffset table = 0;
  std::int32_t members = 0;
  std::int32_t index = 0;
};

class NodeTable {
 public:
  using CpuWords = std::array<std::uint64_t, sizeof(CpuSet) / sizeof(std::uint64_t)>;

  struct alignas(line_pair) Head {
    /// Where the ranges that this job has reserved end. In the first table, those of all jobs.
    std::atomic<FileOffset> reserved;
    std::atomic<int> joined;
    /// Only in the first table.
    alignas(line_pair) std::atomic<std::uint64_t> freed_ranges;
    /// Every core that some member may run on.
    alignas(line_pair) std::array<std::atomic<std::uint64_t>, CpuWords{}.size()> cores;
  };

  /// A member fills in its entry before it sends anything.
  struct alignas(line_pair) Member {
    Doorbell doorbell;
    pid_t pid;
    int socket;
    /// A random value and its address in the member, by which others check whom `pid` names.
    std::uint64_t token;
    std::uint64_t token_address;
  };

  /// Maps as much as so many contexts need.
  NodeTable(const SharedFile& file, FileOffset offset, std::size_t members, std::size_t contexts)
      : offset_{offset},
        members_{members},
        mailrooms_start_{sizeof(Head) + members * sizeof(Member) +
                         round_up(words_for_bits(members) * 8, line_pair)},
        size_{round_up(mailrooms_start_ + Mailroom::size_for(members) * members * contexts,
                       region_alignment)},
        memory_{file.map(offset, size_)} {}

  [[nodiscard]] FileOffset offset() const { return offset_; }
  [[nodiscard]] FileOffset end() const { return offset_ + size_; }

  [[nodiscard]] Head& head() const { return *reinterpret_cast<Head*>(memory_.get()); }
  [[nodiscard]] Member& member(std::size_t index) const {
    return reinterpret_cast<Member*>(&head() + 1)[index];
  }
  /// A bit for each member that is set while it may be asleep.
  [[nodiscard]] std::atomic<std::uint64_t>* sleepers() const {
    return reinterpret_cast<std::atomic<std::uint64_t>*>(&member(members_));
  }
  [[nodiscard]] Mailroom mailroom(std::size_t index, std::size_t context) const {
    const std::size_t place = (context * members_ + index) * Mailroom::size_for(members_);
    return {memory_.get() + mailrooms_start_ + place, members_};
  }

 private:
  FileOffset offset_;
  std::size_t members_;
  std::size_t mailrooms_start_;
  std::size_t size_;
  Mapping memory_;
};

}  // namespace weft::impl

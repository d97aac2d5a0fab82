// The words that a file's ranks share: its shared pointer, and a lock. They lie in rank 0's pool,
// and change only by atomics.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "comm/memory_pool.hpp"
#include "progress/progress_reference.hpp"
#include "rma/exposed.hpp"

namespace weft::impl::io {

/// Any thread may call it, with no context held.
class SharedWords {
 public:
  explicit SharedWords(Communicator& communicator) : communicator_{communicator} {}
  ~SharedWords();
  SharedWords(const SharedWords&) = delete;
  SharedWords& operator=(const SharedWords&) = delete;

  /// On rank 0.
  rma::Descriptor create();
  /// On every rank.
  void connect(const rma::Descriptor& words) { words_ = words; }

  /// Gives the pointer from before.
  std::uint64_t advance_pointer(std::uint64_t bytes) {
    return update(pointer, OperatorKind::sum, bytes);
  }
  void set_pointer(std::uint64_t position) { update(pointer, OperatorKind::replace, position); }

  // A ticket lock.
  void lock();
  void unlock() noexcept;

 private:
  enum Word : std::uint8_t { pointer, next_ticket, now_serving, word_count };

  std::uint64_t update(Word word, OperatorKind op, std::uint64_t operand);

  Communicator& communicator_;
  rma::Descriptor words_;
  // Only on rank 0.
  PoolBlock memory_;
  rma::Exposed exposed_;
  std::optional<ProgressReference> progress_reference_;
};

}  // namespace weft::impl::io

// The processes of the job that this process knows to be lost. Any thread may call these.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <string>
#include <vector>

#include "process/group.hpp"

namespace weft::impl {

struct Loss {
  Process process{};
  /// As "rank 2 is lost: its process has ended".
  std::string cause;

  [[nodiscard]] std::exception_ptr error() const;
};

/// Only `record_loss` writes it.
inline constinit std::atomic<std::size_t> loss_count = 0;

inline std::size_t count_losses() { return loss_count.load(std::memory_order_acquire); }
/// Says whether the loss is new.
bool record_loss(const Loss& loss);
/// The losses in the order in which they became known, from index `first` on.
std::vector<Loss> list_losses(std::size_t first = 0);

/// An `Errc::lost` error for the first of the losses from `first` to before `end` that is of a
/// member of the group, or null.
[[gnu::cold]] std::exception_ptr loss_among(const Group& group, std::size_t first, std::size_t end);

inline std::exception_ptr loss_among(const Group& group) {
  const std::size_t count = count_losses();
  return count != 0 ? loss_among(group, 0, count) : nullptr;
}
inline std::exception_ptr loss_of(Process process) { return loss_among(Group::range(process, 1)); }

inline void require_alive(const Group& group) {
  if (count_losses() == 0) [[likely]] {
    return;
  }
  if (const std::exception_ptr loss = loss_among(group)) std::rethrow_exception(loss);
}

}  // namespace weft::impl

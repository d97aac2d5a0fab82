#include "process/losses.hpp"

#include <weft/error.hpp>

#include <algorithm>
#include <mutex>

namespace weft::impl {
namespace {

constinit std::mutex losses_mutex;

// Never destroyed, since the watchdog's thread may run while the process exits.
std::vector<Loss>& all_losses() {
  static auto& losses = *new std::vector<Loss>;
  return losses;
}

}  // namespace

std::exception_ptr Loss::error() const { return std::make_exception_ptr(Error{Errc::lost, cause}); }

bool record_loss(const Loss& loss) {
  const std::lock_guard lock{losses_mutex};
  std::vector<Loss>& losses = all_losses();
  if (std::ranges::find(losses, loss.process, &Loss::process) != losses.end()) return false;
  losses.push_back(loss);
  loss_count = losses.size();
  return true;
}

std::vector<Loss> list_losses(std::size_t first) {
  const std::lock_guard lock{losses_mutex};
  return {all_losses().begin() + static_cast<std::ptrdiff_t>(first), all_losses().end()};
}

std::exception_ptr loss_among(const Group& group, std::size_t first, std::size_t end) {
  const std::lock_guard lock{losses_mutex};
  for (const Loss& loss : std::span{all_losses()}.subspan(first, end - first)) {
    if (group.contains(loss.process)) return loss.error();
  }
  return nullptr;
}

}  // namespace weft::impl

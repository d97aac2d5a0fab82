#include "transport/ofi/card_slots.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "transport/ofi/library.hpp"

namespace weft::impl {
namespace {

/// The start of `fi_cxi_dom_ops` in fi_cxi(7), whose header is installed only with that provider.
struct CxiDomainOps {
  std::array<void (*)(), 4> others;
  int (*get_dwq_depth)(fid* domain, std::size_t* depth);
};

}  // namespace

std::size_t share_of_cxi_slots(fid& domain, int sharers) {
  constexpr std::string_view action = "tell how many triggered operations the card holds";
  void* ops = nullptr;
  check_fabric(::fi_open_ops(&domain, "dom_ops_v6", 0, &ops, nullptr), action);
  std::size_t depth = 0;
  check_fabric(static_cast<CxiDomainOps*>(ops)->get_dwq_depth(&domain, &depth), action);
  // The provider has taken off the 8 that it keeps, even where there are fewer.
  const std::ptrdiff_t slots = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(depth), 0);
  if (slots < sharers) {
    fail(Errc::setting,
         "WEFT_EXECUTOR is triggered, but this job step has {} slots for triggered operations on a "
         "card that {} contexts share; ask the scheduler for more, or unset WEFT_EXECUTOR",
         slots, sharers);
  }
  // One slot is for an operation that fires as it is queued.
  return static_cast<std::size_t>(slots / sharers) - 1;
}

}  // namespace weft::impl

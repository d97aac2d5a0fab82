#include "transport/ofi/layout_choice.hpp"

#include <rdma/fabric.h>

#include <bit>

#include "base/error.hpp"
#include "base/settings.hpp"

namespace weft::impl {

std::optional<MatchLayout::Kind> wanted_layout() {
  // The setting lists auto, and then the kinds in their order.
  const auto index = static_cast<std::size_t>(settings().match_layout);
  return index == 0 ? std::nullopt : std::optional{MatchLayout::kinds.at(index - 1)};
}

MatchSupport match_support_of(const Device& device) {
  const fi_info& info = *device.info;
  // The format's leading zeros are the bits that the provider ignores.
  const std::uint64_t format = info.ep_attr->mem_tag_format;
  return {.bits = format != 0 ? static_cast<int>(std::bit_width(format)) : 64,
          .has_source_in_data = (info.caps & FI_DIRECTED_RECV) != 0 &&
                                info.domain_attr->cq_data_size >= sizeof(std::uint32_t)};
}

MatchLayout fit_layout(Device& device, std::optional<MatchLayout::Kind> wanted,
                       std::uint64_t job_key) {
  const Device directed = with_directed_receives(device).value_or(device);
  const MatchLayout layout = MatchLayout::choose(wanted, match_support_of(directed), job_key);
  if (layout.has_source_in_data()) device = directed;
  return layout;
}

void agree_on_layout(Launcher& launcher, const MatchLayout& layout) {
  const std::string own = layout.describe();
  if (launcher.self() == 0) launcher.publish("layout", own);
  launcher.fence();
  if (const std::string first = launcher.lookup(Process{0}, "layout"); first != own) {
    fail(Errc::setting,
         "the layout of match bits is {} on rank 0 but {} on rank {}, and must be the same on all",
         first, own, launcher.self());
  }
  if (launcher.size() > layout.ranks()) {
    fail(Errc::setting, "the job has {} ranks, and the layout {} can name only {}", launcher.size(),
         own, layout.ranks());
  }
}

}  // namespace weft::impl

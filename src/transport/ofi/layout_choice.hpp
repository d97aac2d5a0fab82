// Which layout of match bits a job uses, where its provider matches.
#pragma once

#include <cstdint>
#include <optional>

#include "process/launcher.hpp"
#include "transport/match_layout.hpp"
#include "transport/ofi/device.hpp"

namespace weft::impl {

/// What `WEFT_MATCH_LAYOUT` names.
std::optional<MatchLayout::Kind> wanted_layout();

MatchSupport match_support_of(const Device& device);

/// As `MatchLayout::choose`. It gives the device directed receives if the layout needs them.
MatchLayout fit_layout(Device& device, std::optional<MatchLayout::Kind> wanted,
                       std::uint64_t job_key);

/// Every rank must call it, since it fences. Throws `Errc::setting` where this rank's layout is
/// not rank 0's, as on another make of card, or the job has more ranks than it can name.
void agree_on_layout(Launcher& launcher, const MatchLayout& layout);

}  // namespace weft::impl

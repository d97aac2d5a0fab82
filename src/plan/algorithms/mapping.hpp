// The schedules that run straight between pool buffers. Selection cannot know the other ranks'
// buffers, so it never chooses a mapped schedule. It only marks its choice as `may_be_mapped`.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "plan/select/selection.hpp"

namespace weft::impl {

inline constexpr std::string_view mapped_name = "mapped";

/// The collective's one mapped algorithm, or none.
std::span<const Algorithm> mapped_algorithms_of(Collective kind);

/// Whether a mapped schedule would serve the call better, given buffers in the pool.
bool is_worth_mapping(const Decision& decision);

/// The collective must have a mapped algorithm.
Selection select_mapped(const Call& call, const SelectionKey& key);
Ref<const Schedule> make_mapped_schedule(const Call& call, const TeamInfo& team_info);

/// See `Schedule::form`.
std::uint16_t form_of(const Call& call, const SelectionKey& key);

}  // namespace weft::impl

// The schedules that run straight between pool buffers. Selection cannot know the other ranks'
// buffers, so it never chooses one. It marks its own choice as one that they may replace.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "plan/selection.hpp"

namespace weft::impl {

inline constexpr std::string_view mapped_name = "mapped";

/// The collective's one, or none.
std::span<const Algorithm> mapped_algorithms_of(Collective kind);

/// Whether a mapped schedule would serve the call better, given buffers in the pool.
bool is_worth_mapping(const Decision& decision);

/// Of a call that is worth mapping, if it may be worth cross-memory attach too.
std::optional<Heat> heat_of(const Call& call);

/// The collective must have a mapped algorithm.
Selection select_mapped(const Call& call, const Facts& facts);
Ref<const Schedule> make_mapped_schedule(const Call& call, const Party& party);

/// See `Schedule::form`.
std::uint16_t form_of(const Call& call, const Facts& facts);

}  // namespace weft::impl

#include "transport/match_layout.hpp"

#include <algorithm>
#include <climits>

#include "base/error.hpp"

namespace weft::impl {
namespace {

struct LayoutRow {
  std::string_view name;
  int source_bits;
  int tag_bits;
};

// The communicator gets the rest: of 64 bits, 30, 12 and 24.
constexpr std::array<LayoutRow, MatchLayout::kinds.size()> layout_rows{
    {{"source_in_data", 0, 32}, {"wide_tag", 18, 32}, {"wide_communicator", 18, 20}}};
constexpr int protocol_bits = 2;
constexpr int least_communicator_bits = 8;

const LayoutRow& row_of(MatchLayout::Kind kind) {
  return layout_rows[static_cast<std::size_t>(kind)];
}

/// Empty if the provider can hold this layout.
std::string lack_for(MatchLayout::Kind kind, MatchSupport support) {
  const LayoutRow& row = row_of(kind);
  if (kind == MatchLayout::Kind::source_in_data && !support.has_source_in_data) {
    return fmt::format("{} needs directed receives and 4 bytes of completion data", row.name);
  }
  const int least = least_communicator_bits + row.source_bits + protocol_bits + row.tag_bits;
  if (support.bits >= least) return {};
  return fmt::format("{} needs {} bits", row.name, least);
}

}  // namespace

std::string_view MatchLayout::name_of(Kind kind) { return row_of(kind).name; }

MatchLayout MatchLayout::choose(std::optional<Kind> wanted, MatchSupport support,
                                std::uint64_t salt) {
  std::string lacks;
  for (const Kind kind : kinds) {
    if (wanted && kind != *wanted) continue;
    const std::string lack = lack_for(kind, support);
    if (lack.empty()) return {kind, support.bits, salt};
    lacks += (lacks.empty() ? "" : "; ") + lack;
  }
  fail(Errc::setting, "the provider matches {} bits, and cannot hold {}: {}", support.bits,
       wanted ? "the layout in WEFT_MATCH_LAYOUT" : "any layout of WEFT_MATCHING=provider", lacks);
}

MatchLayout::MatchLayout(Kind kind, int bits, std::uint64_t salt)
    : kind_{kind},
      tag_{0, row_of(kind).tag_bits},
      protocol_{tag_.end(), protocol_bits},
      source_{protocol_.end(), row_of(kind).source_bits},
      communicator_{source_.end(), bits - source_.end()},
      salt_{salt & all_bits()} {}

std::uint32_t MatchLayout::communicators() const {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(communicator_.greatest() + 1, max_communicators));
}

int MatchLayout::ranks() const { return has_source_in_data() ? INT_MAX : 1 << source_.width; }

int MatchLayout::greatest_tag() const {
  return static_cast<int>(std::min<std::uint64_t>(tag_.greatest(), INT_MAX));
}

std::string MatchLayout::describe() const {
  return fmt::format(
      "{} ({} bits of communicator, {}{} of tag)", name_of(kind_), communicator_.width,
      has_source_in_data() ? "" : fmt::format("{} of source, ", source_.width), tag_.width);
}

MatchBits MatchLayout::pack(const Envelope& message, MatchProtocol protocol) const {
  const auto source = static_cast<std::uint32_t>(message.source);
  const std::uint64_t bits = communicator_.put(message.communicator()) | source_.put(source) |
                             protocol_.put(static_cast<std::uint64_t>(protocol)) |
                             tag_.put(message.tag);
  return {bits ^ salt_, has_source_in_data() ? std::optional{source} : std::nullopt};
}

MatchPattern MatchLayout::pattern_for(const Envelope& key) const {
  const std::uint64_t ignored =
      protocol_.put(static_cast<std::uint64_t>(MatchProtocol::synchronous)) |
      (key.source == any_source ? source_.mask() : 0) |
      (key.tag == Envelope::open_tag ? tag_.mask() : 0);
  return {pack(key, MatchProtocol::eager).bits & ~ignored, ignored};
}

MatchPattern MatchLayout::pattern_for(MatchProtocol protocol) const {
  return {pack({}, protocol).bits & protocol_.mask(), all_bits() & ~protocol_.mask()};
}

MatchProtocol MatchLayout::protocol_of(std::uint64_t bits) const {
  return static_cast<MatchProtocol>(protocol_.get(bits ^ salt_));
}

std::optional<Envelope> MatchLayout::unpack(std::uint64_t bits, std::uint32_t data) const {
  bits ^= salt_;
  const std::uint64_t communicator = communicator_.get(bits);
  const std::uint64_t source = has_source_in_data() ? data : source_.get(bits);
  const std::uint64_t tag = tag_.get(bits);
  if (communicator >= communicators() || source >= static_cast<std::uint64_t>(ranks()) ||
      tag > static_cast<std::uint64_t>(greatest_tag())) {
    return {};
  }
  const CommunicatorId id{static_cast<std::uint32_t>(communicator)};
  return Envelope{Envelope::context_id_of(id, Traffic::user), Rank{static_cast<int>(source)}, tag};
}

}  // namespace weft::impl

#include "transport/match_layout.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <climits>
#include <random>

#include <weft/error.hpp>

namespace weft::impl {
namespace {

using Kind = MatchLayout::Kind;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// A layout of any kind, width and salt, and envelopes for it that often differ in one bit or none.
class LayoutCase {
 public:
  explicit LayoutCase(std::uint64_t seed) : random_{seed} {}

  Envelope message() {
    const CommunicatorId id{static_cast<std::uint32_t>(up_to(layout.communicators() - 1))};
    return {Envelope::context_id_of(id, Traffic::user),
            Rank{static_cast<int>(up_to(layout.ranks() - 1))}, up_to(layout.greatest_tag())};
  }
  /// Each field is the message's, or another, or open.
  Envelope key_near(Envelope key) {
    const Envelope other = message();
    if (random_() % 4 == 0) key.context_id = other.context_id;
    if (random_() % 2 == 0) key.source = random_() % 2 == 0 ? any_source : other.source;
    if (random_() % 2 == 0) key.tag = random_() % 2 == 0 ? Envelope::open_tag : other.tag;
    return key;
  }
  std::uint64_t any_bits() { return random_(); }
  std::uint32_t any_data() { return static_cast<std::uint32_t>(random_()); }

 private:
  std::uint64_t up_to(std::uint64_t greatest) {
    const std::array choices{std::uint64_t{0}, greatest, (1UL << random_() % 32) % (greatest + 1),
                             random_() % (greatest + 1)};
    return choices[random_() % choices.size()];
  }

  std::mt19937_64 random_;
  std::size_t row_ = random_() % 3;
  int least_bits_ = std::array{42, 60, 48}[row_];

 public:
  const int bits = 64 - static_cast<int>(up_to(64 - least_bits_));
  const MatchLayout layout = MatchLayout::choose(MatchLayout::kinds[row_], {bits, true}, random_());
};

template <class Property>
void for_random_layouts(Property property) {
  EXPECT_TRUE(rc::check([&] {
    LayoutCase made{*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())};
    for (int round = 0; round < 200; ++round) property(made, made.layout);
  }));
}

TEST(MatchLayouts, HaveTheFieldsOfTheManual) {
  const auto full = [](Kind kind) { return MatchLayout::choose(kind, {64, true}); };
  EXPECT_EQ(full(Kind::source_in_data).describe(),
            "source_in_data (30 bits of communicator, 32 of tag)");
  EXPECT_EQ(full(Kind::wide_tag).describe(),
            "wide_tag (12 bits of communicator, 18 of source, 32 of tag)");
  EXPECT_EQ(full(Kind::wide_communicator).describe(),
            "wide_communicator (24 bits of communicator, 18 of source, 20 of tag)");
  EXPECT_EQ(full(Kind::wide_tag).communicators(), 4096);
  EXPECT_EQ(full(Kind::wide_tag).ranks(), 262'144);
  EXPECT_EQ(full(Kind::wide_tag).greatest_tag(), INT_MAX);
  EXPECT_EQ(full(Kind::wide_communicator).greatest_tag(), 1'048'575);
}

TEST(MatchLayouts, AreChosenByWhatTheProviderOffers) {
  EXPECT_EQ(MatchLayout::choose({}, {48, true}).kind(), Kind::source_in_data);
  EXPECT_EQ(MatchLayout::choose({}, {48, true}).communicators(), 1 << 14);
  EXPECT_EQ(MatchLayout::choose({}, {60, false}).kind(), Kind::wide_tag);
  EXPECT_EQ(MatchLayout::choose({}, {59, false}).kind(), Kind::wide_communicator);
  EXPECT_EQ(MatchLayout::choose({}, {48, false}).communicators(), 256);
}

TEST(MatchLayouts, ThatDoNotFitAreRefusedWithWhatIsLacking) {
  const auto refusal = [](std::optional<Kind> wanted, MatchSupport support, const char* words) {
    EXPECT_THAT([&] { MatchLayout::choose(wanted, support); },
                ThrowsMessage<Error>(HasSubstr(words)));
  };
  refusal({}, {47, false}, "wide_communicator needs 48 bits");
  refusal({}, {41, true}, "source_in_data needs 42 bits");
  refusal(Kind::wide_tag, {59, true}, "WEFT_MATCH_LAYOUT: wide_tag needs 60 bits");
  refusal(Kind::source_in_data, {64, false}, "needs directed receives");
}

TEST(MatchLayouts, UnpackWhatTheyPackWithinTheProvidersBits) {
  for_random_layouts([](LayoutCase& made, const MatchLayout& layout) {
    const Envelope message = made.message();
    const auto protocol = static_cast<MatchProtocol>(made.any_bits() % 4);
    const MatchBits packed = layout.pack(message, protocol);
    const std::uint64_t unmatched = ~(~0UL >> (64 - made.bits));
    RC_ASSERT((packed.bits & unmatched) == 0U);
    RC_ASSERT(packed.data.has_value() == layout.has_source_in_data());
    const std::uint64_t arrived = packed.bits | (made.any_bits() & unmatched);
    RC_ASSERT(layout.protocol_of(arrived) == protocol);
    RC_ASSERT(layout.unpack(arrived, packed.data.value_or(made.any_data())) == message);
  });
}

TEST(MatchLayouts, MatchAsMpiDoesAndNeverWeftsOwnTraffic) {
  for_random_layouts([](LayoutCase& made, const MatchLayout& layout) {
    const Envelope message = made.message();
    const Envelope key = made.key_near(message);
    const bool fits =
        key.context_id == message.context_id &&
        (key.source == any_source || key.source == message.source || layout.has_source_in_data()) &&
        (key.tag == Envelope::open_tag || key.tag == message.tag);
    for (const MatchProtocol protocol :
         {MatchProtocol::eager, MatchProtocol::synchronous, MatchProtocol::acknowledgement,
          MatchProtocol::cancellation}) {
      const std::uint64_t bits = layout.pack(message, protocol).bits;
      const bool is_users = protocol <= MatchProtocol::synchronous;
      RC_ASSERT(layout.pattern_for(key).accepts(bits) == (fits && is_users));
      RC_ASSERT(layout.pattern_for(MatchProtocol::acknowledgement).accepts(bits) ==
                (protocol == MatchProtocol::acknowledgement));
      RC_ASSERT(layout.pattern_for_all().accepts(bits));
    }
  });
}

TEST(MatchLayouts, UnpackAnyBitsToNothingOrAnEnvelopeWithinTheLimits) {
  for_random_layouts([](LayoutCase& made, const MatchLayout& layout) {
    const std::optional<Envelope> envelope = layout.unpack(made.any_bits(), made.any_data());
    if (!envelope) return;
    RC_ASSERT(envelope->traffic() == Traffic::user);
    RC_ASSERT(envelope->communicator() < layout.communicators());
    RC_ASSERT(envelope->source >= 0 && envelope->source < layout.ranks());
    RC_ASSERT(envelope->tag <= static_cast<std::uint64_t>(layout.greatest_tag()));
  });
}

}  // namespace
}  // namespace weft::impl

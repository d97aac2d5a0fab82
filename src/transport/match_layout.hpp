// How a user's envelope is packed into the bits that a provider matches. From the top they hold
// the communicator, the source, two protocol bits and the tag.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "transport/envelope.hpp"

namespace weft::impl {

/// The two protocol bits. A user's receive ignores the lower and wants the upper clear.
enum class MatchProtocol : std::uint8_t {
  eager = 0b00,
  synchronous = 0b01,      ///< an RTS, whose sender waits to hear that it has been matched
  acknowledgement = 0b10,  ///< tells the sender so
  cancellation = 0b11,     ///< cancels an RTS, in order behind it
};

/// What a message carries.
struct MatchBits {
  std::uint64_t bits = 0;
  /// Its completion data, in the layout that has the source there.
  std::optional<std::uint32_t> data;
};

/// What a receive asks for.
struct MatchPattern {
  std::uint64_t bits = 0;
  std::uint64_t ignored = 0;

  [[nodiscard]] bool accepts(std::uint64_t message) const {
    return ((message ^ bits) & ~ignored) == 0;
  }
};

/// What a provider offers.
struct MatchSupport {
  int bits = 64;
  /// The provider matches on the sender's address, and brings 32 bits of completion data.
  bool has_source_in_data = false;
};

class MatchLayout {
 public:
  /// In order of preference.
  enum class Kind : std::uint8_t { source_in_data, wide_tag, wide_communicator };
  static constexpr std::array kinds{Kind::source_in_data, Kind::wide_tag, Kind::wide_communicator};
  static std::string_view name_of(Kind kind);

  /// The layout that is wanted, or else the first that the provider can hold. Throws
  /// `Errc::setting` with what is lacking. All bits are flipped where `salt` has a one, so that
  /// another job's message is most unlikely to match a receive.
  static MatchLayout choose(std::optional<Kind> wanted, MatchSupport support,
                            std::uint64_t salt = 0);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool has_source_in_data() const { return kind_ == Kind::source_in_data; }
  [[nodiscard]] std::uint32_t communicators() const;
  [[nodiscard]] int ranks() const;
  [[nodiscard]] int greatest_tag() const;
  /// As "wide_tag (12 bits of communicator, 18 of source, 32 of tag)".
  [[nodiscard]] std::string describe() const;

  // Envelopes must be a user's, and within the limits above.
  [[nodiscard]] MatchBits pack(const Envelope& message, MatchProtocol protocol) const;
  /// For eager and synchronous messages. With the source in the data, the pattern leaves the source
  /// open.
  [[nodiscard]] MatchPattern pattern_for(const Envelope& key) const;
  [[nodiscard]] MatchPattern pattern_for(MatchProtocol protocol) const;
  [[nodiscard]] MatchPattern pattern_for_all() const { return {0, all_bits()}; }

  // These take any bits, since a provider need not clear those that it does not match.
  [[nodiscard]] MatchProtocol protocol_of(std::uint64_t bits) const;
  /// Nothing for an envelope past the limits.
  [[nodiscard]] std::optional<Envelope> unpack(std::uint64_t bits, std::uint32_t data) const;

 private:
  struct Field {
    int shift = 0;
    int width = 0;

    [[nodiscard]] int end() const { return shift + width; }
    [[nodiscard]] std::uint64_t greatest() const { return (std::uint64_t{1} << width) - 1; }
    [[nodiscard]] std::uint64_t mask() const { return greatest() << shift; }
    [[nodiscard]] std::uint64_t put(std::uint64_t value) const { return value << shift & mask(); }
    [[nodiscard]] std::uint64_t get(std::uint64_t bits) const { return (bits & mask()) >> shift; }
  };

  MatchLayout(Kind kind, int bits, std::uint64_t salt);
  [[nodiscard]] std::uint64_t all_bits() const {
    return ~std::uint64_t{0} >> (64 - communicator_.end());
  }

  Kind kind_;
  Field tag_;
  Field protocol_;
  Field source_;
  Field communicator_;
  std::uint64_t salt_;
};

}  // namespace weft::impl

// The numbers that name ranks, tags and sizes, and the status of a message.
#pragma once

#include <concepts>
#include <cstddef>

namespace weft {

/// An integer that reads as a plain one but has to be made on purpose, so that a tag cannot be
/// passed where a rank belongs.
template <class Meaning, class Integer>
class Number {
 public:
  constexpr Number() = default;
  constexpr explicit Number(Integer value) : value_{value} {}
  constexpr operator Integer() const { return value_; }

 private:
  Integer value_{};
};

/// A position in a communicator, from 0.
using Rank = Number<struct RankMeaning, int>;
/// A label that the sender puts on a message: an `int` from 0 up, unless a provider that
/// matches messages has fewer bits for it.
using Tag = Number<struct TagMeaning, int>;
/// A size in packed bytes: the data alone, without the gaps of its layout.
using Bytes = Number<struct BytesMeaning, std::size_t>;

/// As a peer: nobody. Sending to it or receiving from it does nothing, at once.
inline constexpr Rank no_rank{-1};
inline constexpr Rank any_source{-2};
inline constexpr Tag any_tag{-1};

namespace detail {

/// For a `static_assert` that fails whenever it is reached.
template <class...>
inline constexpr bool never = false;

/// As a parameter it takes just what `Typed` does, and tells a caller with a plain integer why not.
template <class Typed>
struct Strict : Typed {
  constexpr Strict() = default;
  template <std::convertible_to<Typed> Given>
  constexpr Strict(const Given& given) : Typed{[&]() -> Typed { return given; }()} {}
  template <std::integral Plain>
  constexpr Strict(Plain) {
    static_assert(never<Plain>,
                  "weft: a plain integer is neither a rank nor a tag; write weft::Rank{0} or "
                  "weft::Tag{0}");
  }
};

using RankArgument = Strict<Rank>;
using TagArgument = Strict<Tag>;

}  // namespace detail

/// What a receive or a probe found.
struct Status {
  Rank source = any_source;
  Tag tag = any_tag;
  Bytes bytes{};
  bool cancelled = false;

  /// How many whole values of type `T` the message holds.
  template <class T>
  [[nodiscard]] constexpr std::size_t count() const {
    return bytes / sizeof(T);
  }
};

}  // namespace weft

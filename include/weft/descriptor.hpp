// How one rank names memory that another has exposed.
#pragma once

#include <weft/detail/access.hpp>
#include <weft/export.hpp>
#include <weft/types.hpp>

#include <cstddef>
#include <cstdint>

namespace weft {

/// What others may do with exposed memory.
enum class Permission : std::uint16_t { read = 1, write = 2, read_write = 3 };

/// When memory is registered with the network, which pins it.
enum class Registration : unsigned char {
  on_first_use,  ///< if that is refused, its data is copied through packets
  now,           ///< if that is refused, the call fails
  pooled,        ///< it is registered already; the call fails unless it lies in the pool
  never,         ///< a get from it has its owner push the data
};

namespace detail {

struct DescriptorState {
  std::uint64_t id = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t value = 0;
  std::uint64_t routes[3]{};
  Rank owner = no_rank;
  Permission permission{};
  std::uint16_t keying = 0;
};

WEFT_EXPORT DescriptorState part_of(const DescriptorState& whole, std::size_t first,
                                    std::size_t count, std::size_t value_size);
WEFT_EXPORT DescriptorState limited_to(const DescriptorState& whole, Permission less);

}  // namespace detail

/// Names exposed values of type `T`. It is 64 plain bytes, which may travel in any message and be
/// passed on. It keeps nothing alive: once its exposure is withdrawn, using it is an error.
template <class T>
class Descriptor {
 public:
  /// Names nothing.
  Descriptor() = default;
  explicit Descriptor(const detail::DescriptorState& state) : state_{state} {}

  /// In the job's world; `no_rank` if it names nothing.
  [[nodiscard]] Rank owner() const { return state_.owner; }
  [[nodiscard]] std::size_t size() const { return state_.bytes / sizeof(T); }
  /// The index of its first value in the exposed range.
  [[nodiscard]] std::size_t offset() const { return state_.offset / sizeof(T); }
  [[nodiscard]] Permission permission() const { return state_.permission; }
  /// What its owner gave in `ExposeOptions`.
  [[nodiscard]] std::uint64_t value() const { return state_.value; }

  /// `count` of its values, from index `first` on.
  [[nodiscard]] Descriptor part(std::size_t first, std::size_t count) const {
    return Descriptor{detail::part_of(state_, first, count, sizeof(T))};
  }
  /// The same values, with no more than this permission.
  [[nodiscard]] Descriptor limited_to(Permission less) const {
    return Descriptor{detail::limited_to(state_, less)};
  }

 private:
  friend detail::Access;

  detail::DescriptorState state_;
};

}  // namespace weft

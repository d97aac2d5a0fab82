// Active messages with their C++ types erased.
#pragma once

#include <weft/descriptor.hpp>
#include <weft/detail/callable.hpp>
#include <weft/detail/values.hpp>
#include <weft/types.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace weft::detail {

using Payload = std::vector<std::byte>;

/// What both ends must agree on.
struct ActionType {
  /// As the size of arguments or of a result: each message says how long they are.
  static constexpr std::uint32_t serialized = ~0U;

  std::uint32_t id = 0;
  std::uint32_t arguments_size = 0;
  std::uint32_t value_size = 1;
  std::uint32_t value_alignment = 1;
  std::uint32_t result_size = 0;

  bool operator==(const ActionType&) const = default;
};

inline constexpr std::size_t most_argument_bytes = 4096;
inline constexpr std::size_t most_serialized_bytes = 32 << 20;

/// How arguments or a result travel. <weft/serialized.hpp> adds another way.
template <class T>
struct Wire {
  static_assert(sizeof(T) <= most_argument_bytes,
                "weft: arguments and results are limited to 4096 bytes; lend the rest as a buffer");
  static_assert(is_plain<Scalar<T>> && !is_address<Scalar<T>>,
                "weft: these arguments or this result cannot travel as they are; write their type "
                "as weft::Serialized<Type>, from <weft/serialized.hpp>");

  using Value = T;
  static constexpr std::uint32_t size = sizeof(T);

  static std::span<const std::byte> encode(const T& value) {
    return {reinterpret_cast<const std::byte*>(__builtin_addressof(value)), size};
  }
  static T decode(std::span<const std::byte> bytes) { return load<T>(bytes.data()); }
};
template <>
struct Wire<void> {
  static constexpr std::uint32_t size = 0;
};

/// Takes a handler's result at the sender, inside the library.
struct ResultSink {
  std::shared_ptr<void> object;
  void (*take)(void* object, std::span<const std::byte> result) = nullptr;
};

struct LentBytes {
  std::span<const std::byte> bytes;
  Registration registration{};
};

/// Where a lent buffer goes.
struct Landing {
  enum class Owner : unsigned char { nobody_yet, weft, program };

  std::byte* data = nullptr;
  std::size_t bytes = 0;
  Registration registration{};
  Owner owner{};
};

struct Delivered {
  Rank sender;
  std::span<const std::byte> arguments;
  std::span<Landing> buffers;
  /// Empty, for the handler to fill.
  std::vector<std::byte>& result;
};

struct Handlers {
  ActionType type;
  /// May be empty.
  Callable<void(const Delivered&)> post;
  Callable<void(const Delivered&)> run;
};

/// A message that is to be sent.
struct Invocation {
  ActionType type;
  /// `no_rank` for all.
  Rank target;
  std::span<const std::byte> arguments;
  /// The library reads each `Lent<T>` of the array through `lent_at`.
  const void* buffers = nullptr;
  std::size_t buffer_count = 0;
  LentBytes (*lent_at)(const void* buffers, std::size_t index) = nullptr;
  ResultSink sink{};
};

}  // namespace weft::detail

// Active messages with their C++ types erased.
#pragma once

#include <weft/descriptor.hpp>
#include <weft/detail/callable.hpp>
#include <weft/types.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail {

/// What both ends must agree on.
struct ActionType {
  std::uint32_t id = 0;
  std::uint32_t arguments_size = 0;
  std::uint32_t value_size = 1;
  std::uint32_t value_alignment = 1;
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
  const void* arguments = nullptr;
  /// The library reads each `Lent<T>` of the array through `lent_at`.
  const void* buffers = nullptr;
  std::size_t buffer_count = 0;
  LentBytes (*lent_at)(const void* buffers, std::size_t index) = nullptr;
};

}  // namespace weft::detail

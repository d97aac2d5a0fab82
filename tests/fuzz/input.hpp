// What the fuzz targets share. A target may throw nothing but what it catches, and must not crash.
#pragma once

#include <weft/error.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer gives the name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size);

namespace weft::fuzz {

class Input {
 public:
  Input(const std::uint8_t* bytes, std::size_t size)
      : rest_{reinterpret_cast<const char*>(bytes), size} {}

  [[nodiscard]] bool is_empty() const { return rest_.empty(); }
  /// Fewer, if no more are left.
  std::string_view take_text(std::size_t size = std::string_view::npos) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  /// Past the end, bytes keep their default values.
  template <class Plain>
  Plain take() {
    Plain value{};
    std::ranges::copy(take_text(sizeof value), reinterpret_cast<char*>(&value));
    return value;
  }
  std::size_t take_below(std::size_t end) { return take<std::uint8_t>() % end; }

 private:
  std::string_view rest_;
};

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Says whether the work has refused its input, which it may.
template <class Work>
bool refuses(const Work& work) {
  try {
    work();
    return false;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace weft::fuzz

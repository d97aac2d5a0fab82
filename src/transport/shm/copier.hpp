#pragma once

#include <array>
#include <cstddef>

#include "base/online_tuner.hpp"
#include "data/view.hpp"

namespace weft::impl {

/// Copies between buffers that are mostly in another core's cache or in none. Whether `memcpy` or
/// one of copy_loops.hpp is fastest at that depends on the processor, so all are timed. A `Copier`
/// is for one thread at a time, and one direction.
class Copier {
 public:
  /// For a target that fits a cache. Streaming stores can gain only if another core holds the
  /// target.
  enum class Stores : bool { cached, any };

  explicit Copier(Stores stores = Stores::cached) : stores_{stores} {}

  void copy(const View& to, const View& from) {
    if (from.size >= worth_timing && to.is_contiguous() && from.is_contiguous()) {
      copy_timed(to.base, from.base, from.size);
    } else {
      impl::copy(to, from);
    }
  }

 private:
  static constexpr std::size_t worth_timing = 4 << 10;

  void copy_timed(std::byte* to, const std::byte* from, std::size_t size);

  /// One for each doubling of the size.
  std::array<OnlineTuner, 13> tuners_{};
  Stores stores_;
};

}  // namespace weft::impl

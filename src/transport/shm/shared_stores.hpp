#pragma once

#include <cstddef>

#include "base/online_tuner.hpp"
#include "data/view.hpp"

namespace weft::impl {

/// Writes data that another core will read. An ordinary store must first take its cache line back
/// from the last reader, which between cores that share no cache is several times slower than
/// streaming stores past the caches. Elsewhere it is the other way round, so both are timed.
class SharedStores {
 public:
  void write(std::byte* to, const View& from) {
    if (from.size >= worth_timing && from.is_contiguous()) {
      write_timed(to, from.base, from.size);
    } else {
      copy(View::of(to, from.size), from);
    }
  }

 private:
  static constexpr std::size_t worth_timing = 8 << 10;

  void write_timed(std::byte* to, const std::byte* from, std::size_t size);

  OnlineTuner tuner_;
};

}  // namespace weft::impl

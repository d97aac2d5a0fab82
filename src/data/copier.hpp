#pragma once

#include "base/online_tuner.hpp"
#include "data/view.hpp"

namespace weft::impl {

inline constinit TimedChoice copy_loops{{"memcpy", "prefetching", "streaming"}};

/// Makes the long copies between buffers that are mostly in another core's cache or in none.
///
/// An ordinary store must first take its cache line back from the last reader. Between cores that
/// share no cache, that is several times slower than streaming past the caches, and elsewhere it is
/// the other way round. So the loops are timed. A `Copier` is for one thread at a time.
class Copier {
 public:
  /// Who reads the copy next. Streaming within the caches' size can gain only for another core.
  enum class For : bool { this_core, another_core };
  explicit Copier(For reader) : reader_{reader} {}
  /// For callers that hold no context.
  static Copier& of_this_thread(For reader);

  /// As `impl::copy`.
  [[gnu::always_inline]] void copy(const View& to, const View& from) {
    if (from.size >= worth_timing && to.is_contiguous() && from.is_contiguous()) {
      copy_timed(to.base, from.base, from.size);
    } else {
      copy_inline(to, from);
    }
  }
  /// With streaming stores unless a loop is pinned, for a caller that times the reader's work too.
  void stream(const View& to, const View& from);

 private:
  static constexpr std::size_t worth_timing = 8 << 10;

  void copy_timed(std::byte* to, const std::byte* from, std::size_t size);

  OnlineTuner tuner_{copy_loops};
  For reader_;
};

}  // namespace weft::impl

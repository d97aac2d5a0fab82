// Where a datatype's bytes lie in memory, in a normal form that knows nothing of their meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/ref.hpp"

namespace weft::impl {

struct Layout;

/// `count` units, `stride` apart. A unit is `size` packed bytes: one run, unless it has a layout.
struct Pattern {
  std::ptrdiff_t offset = 0;
  std::size_t count = 0;
  std::ptrdiff_t stride = 0;
  std::size_t size = 0;
  Ref<const Layout> layout;

  static Pattern run(std::size_t bytes);

  [[nodiscard]] std::size_t packed_size() const { return count * size; }
  [[nodiscard]] bool is_run() const { return count == 1 && !layout; }
};

/// A sequence of patterns, or, where that is quicker to copy, a table of equally long runs.
struct Layout : Counted<Layout> {
  std::vector<Pattern> patterns;
  /// How many packed bytes come before each pattern.
  std::vector<std::size_t> starts;
  /// Whether the patterns are just a few runs, as the fields of a struct are.
  bool is_record = false;

  /// The table, if `patterns` is empty.
  std::vector<std::ptrdiff_t> run_offsets;
  std::size_t run_size = 0;
};

// Destroying a pattern needs the whole of `Layout`.
inline Pattern Pattern::run(std::size_t bytes) { return {.count = 1, .size = bytes}; }

/// `count` copies of `pattern`, `stride` apart. The caller has checked that their bounds fit.
[[nodiscard]] Pattern repeat(Pattern pattern, std::size_t count, std::ptrdiff_t stride);

/// Adds `pattern` to a sequence, where it may lengthen the last run.
void append_pattern(std::vector<Pattern>& sequence, Pattern pattern);
/// One pattern for a whole sequence. Patterns that continue each other are merged.
[[nodiscard]] Pattern join_patterns(std::vector<Pattern> sequence);

}  // namespace weft::impl

// Keeps layouts in normal form. A pattern's offset is always that of its first byte, and the
// offsets in its layout count from there, so no sum here exceeds the datatype's true bounds.
#include "data/layout.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace weft::impl {
namespace {

/// A layout with at most this many runs is copied field by field.
constexpr std::size_t record_runs = 16;
/// A layout with at most this many patterns dissolves into the one that holds it.
constexpr std::size_t spliced_patterns = 8;

bool is_flat(const std::vector<Pattern>& patterns) {
  return std::ranges::none_of(patterns, [](const Pattern& each) { return bool{each.layout}; });
}

/// Whether `count` steps of `stride` cover exactly `distance`.
bool spans(std::size_t count, std::ptrdiff_t stride, std::ptrdiff_t distance) {
  std::ptrdiff_t product = 0;
  return !__builtin_mul_overflow(count, stride, &product) && product == distance;
}

/// Makes `next` part of `last`, if it carries on with the same units at the same stride.
bool absorb(Pattern& last, const Pattern& next) {
  if (last.size != next.size || last.layout != next.layout) return false;
  const std::ptrdiff_t distance = next.offset - last.offset;
  const std::ptrdiff_t stride = last.count == 1 ? distance : last.stride;
  if (!spans(last.count, stride, distance) || (next.count > 1 && next.stride != stride)) {
    return false;
  }
  last.stride = stride;
  last.count += next.count;
  return true;
}

void fill_table(Layout& layout, const std::vector<Pattern>& patterns, std::size_t run_size) {
  layout.run_size = run_size;
  for (const Pattern& pattern : patterns) {
    for (std::size_t unit = 0; unit < pattern.count; ++unit) {
      const auto start = pattern.offset + static_cast<std::ptrdiff_t>(unit) * pattern.stride;
      for (std::size_t at = 0; at < pattern.size; at += run_size) {
        layout.run_offsets.push_back(start + static_cast<std::ptrdiff_t>(at));
      }
    }
  }
}

/// One unit made of `patterns`.
Pattern enclose(std::vector<Pattern> patterns) {
  const std::ptrdiff_t origin = patterns.front().offset;
  std::size_t size = 0;
  std::size_t units = 0;
  std::size_t common_size = 0;
  std::vector<std::size_t> starts;
  for (Pattern& pattern : patterns) {
    pattern.offset -= origin;
    starts.push_back(size);
    size += pattern.packed_size();
    units += pattern.count;
    common_size = std::gcd(common_size, pattern.size);
  }

  const Ref<Layout> layout = make_ref<Layout>();
  const bool flat = is_flat(patterns);
  layout->is_record = flat && units <= record_runs;
  // Many short runs are quickest cut to one length, which leaves no branch to mispredict.
  if (flat && !layout->is_record && size / common_size <= 16 * patterns.size() &&
      size / common_size <= 8 * units) {
    fill_table(*layout, patterns, common_size);
  } else {
    layout->patterns = std::move(patterns);
    layout->patterns.shrink_to_fit();
    layout->starts = std::move(starts);
  }
  return {.offset = origin, .count = 1, .size = size, .layout = layout};
}

void push(std::vector<Pattern>& sequence, Pattern pattern) {
  if (!sequence.empty() && sequence.back().is_run() && pattern.is_run() &&
      std::cmp_equal(pattern.offset - sequence.back().offset, sequence.back().size)) {
    sequence.back().size += pattern.size;
  } else {
    sequence.push_back(std::move(pattern));
  }
}

}  // namespace

Pattern repeat(Pattern pattern, std::size_t count, std::ptrdiff_t stride) {
  if (count == 0 || pattern.count == 0) return {};
  if (count == 1) return pattern;
  if (pattern.is_run() && std::cmp_equal(stride, pattern.size)) {
    pattern.size *= count;
    return pattern;
  }
  if (pattern.count > 1 && !spans(pattern.count, pattern.stride, stride)) {
    pattern = enclose({std::move(pattern)});
  }
  if (pattern.count == 1) pattern.stride = stride;
  pattern.count *= count;
  return pattern;
}

void append_pattern(std::vector<Pattern>& sequence, Pattern pattern) {
  if (pattern.count == 0) return;
  if (pattern.count == 1 && pattern.layout && !pattern.layout->patterns.empty() &&
      pattern.layout->patterns.size() <= spliced_patterns) {
    for (Pattern inner : pattern.layout->patterns) {
      inner.offset += pattern.offset;
      push(sequence, std::move(inner));
    }
  } else {
    push(sequence, std::move(pattern));
  }
}

Pattern join_patterns(std::vector<Pattern> sequence) {
  if (sequence.empty()) return {};
  // Strides are looked for only now, when each run has its full length.
  std::size_t last = 0;
  for (std::size_t next = 1; next < sequence.size(); ++next) {
    if (absorb(sequence[last], sequence[next])) continue;
    ++last;
    std::swap(sequence[last], sequence[next]);
  }
  sequence.resize(last + 1);
  return last == 0 ? std::move(sequence.front()) : enclose(std::move(sequence));
}

}  // namespace weft::impl

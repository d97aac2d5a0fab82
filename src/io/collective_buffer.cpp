#include "io/collective_buffer.hpp"

#include <bit>

#include "io/file_view.hpp"

namespace weft::impl::io {

void CollectiveBuffer::assign(Extent range) {
  range_ = range;
  covered_ = {nowhere, 0};
  bytes_ = memory_.reserve(range.size());
  coverage_.assign((range.size() + word_bits - 1) / word_bits, 0);
}

[[gnu::always_inline]] inline void CollectiveBuffer::cover_block(std::size_t first,
                                                                 std::size_t last) {
  const Word from_first = ~Word{0} << first % word_bits;
  const Word up_to_last = ~Word{0} >> (word_bits - 1 - last % word_bits);
  Word* const first_word = &coverage_[first / word_bits];
  Word* const last_word = &coverage_[last / word_bits];
  if (first_word == last_word) {
    *first_word |= from_first & up_to_last;
    return;
  }
  *first_word |= from_first;
  std::fill(first_word + 1, last_word, ~Word{0});
  *last_word |= up_to_last;
}

void CollectiveBuffer::cover(std::span<const StridedRun> runs, std::size_t longest_gap) {
  if (runs.empty()) return;
  const Extent added{static_cast<Offset>(runs.front().offset), end_of(runs.back())};
  WEFT_ASSERT(added.within(range_) == added);
  covered_ = {std::min(covered_.begin, added.begin), std::max(covered_.end, added.end)};
  for (const StridedRun run : runs) {
    std::size_t first = run.offset - range_.begin;
    if (run.stride - run.length <= longest_gap) {
      cover_block(first, end_of(run) - range_.begin - 1);
      continue;
    }
    for (std::size_t left = run.count; left != 0; --left, first += run.stride) {
      cover_block(first, first + run.length - 1);
    }
  }
}

std::size_t CollectiveBuffer::find(bool is_covered, std::size_t from, std::size_t end) const {
  const Word flip = is_covered ? 0 : ~Word{0};
  for (; from < end; from = (from / word_bits + 1) * word_bits) {
    const Word found = (coverage_[from / word_bits] ^ flip) >> from % word_bits;
    if (found != 0) return std::min<std::size_t>(from + std::countr_zero(found), end);
  }
  return end;
}

void CollectiveBuffer::for_each_stretch(
    std::size_t longest_gap, const std::function<void(Offset, std::span<std::byte>)>& visit) const {
  if (covered_.is_empty()) return;
  const std::size_t last = covered_.end - range_.begin;
  for (std::size_t next = covered_.begin - range_.begin; next < last;) {
    const std::size_t begin = next;
    std::size_t end = begin;
    while (next < last && next - end <= longest_gap) {
      end = find(false, next, last);
      next = find(true, end, last);
    }
    visit(range_.begin + begin, {bytes_ + begin, end - begin});
  }
}

}  // namespace weft::impl::io

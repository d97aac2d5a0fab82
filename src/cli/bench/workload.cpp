#include "cli/bench/workload.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace weft::cli {
namespace {

using impl::BlockCount;
using impl::RootRole;

// A prime, so that data which lands a fragment or a page away is noticed.
constexpr std::size_t elements_in_period = 1021;
// Terms are 1 to 4, and bfloat16 is exact up to 256. So every order of adding gives the same bits.
constexpr int most_terms = 64;
// No sum has this in all its bytes, and no other data has it at all.
constexpr std::byte spoilt{0xff};

std::uint64_t scramble(std::initializer_list<std::int64_t> keys) {
  std::uint64_t state = 0;
  for (const std::int64_t key : keys) {
    state = (state + static_cast<std::uint64_t>(key) + 1) * 0x9e3779b97f4a7c15;
    state ^= state >> 29;
  }
  return state >> 32;
}

class BlockMaker {
 public:
  explicit BlockMaker(const WorkloadShape& shape) : shape_{shape} {}

  /// All ranks that have a block give it the same `parity`.
  [[nodiscard]] WorkloadBlock sum(int first, int end, int label = 0, int parity = 0) const {
    const std::size_t element = shape_.type->size;
    const bool is_short = !has_equal_blocks(shape_.collective) && parity % 2 != 0;
    return {is_short ? (shape_.size / element + 1) / 2 * element : shape_.size, first, end, label};
  }
  [[nodiscard]] WorkloadBlock from(int rank, int label = 0) const {
    return sum(rank, rank + 1, label, rank + label);
  }
  [[nodiscard]] WorkloadBlock from_neighbour(int distance, int label) const {
    return from((shape_.self + shape_.ranks + distance) % shape_.ranks, label);
  }
  template <class Make>
  [[nodiscard]] std::vector<WorkloadBlock> for_each_rank(Make make) const {
    std::vector<WorkloadBlock> blocks(shape_.ranks);
    for (int rank = 0; rank < shape_.ranks; ++rank) blocks[rank] = make(rank);
    return blocks;
  }

 private:
  const WorkloadShape& shape_;
};

std::vector<WorkloadBlock> input_blocks_of(const WorkloadShape& shape) {
  const impl::CollectiveRecord& record = record_of(shape.collective);
  const BlockMaker make{shape};
  const int self = shape.self;
  if (record.input == BlockCount::none) return {};
  if (record.root == RootRole::gives && self != shape.root) return {};
  if (record.input == BlockCount::one) return {make.from(self)};
  if (record.input == BlockCount::per_destination) return {make.from(self, 0), make.from(self, 1)};
  return make.for_each_rank([&](int rank) {
    return is_reduction(record.kind) ? make.sum(self, self + 1, rank, rank) : make.from(self, rank);
  });
}

std::vector<WorkloadBlock> output_blocks_of(const WorkloadShape& shape) {
  using enum impl::CollectiveRecord::Reduces;
  const impl::CollectiveRecord& record = record_of(shape.collective);
  const BlockMaker make{shape};
  const int self = shape.self;
  if (record.output == BlockCount::none) return {};
  if (record.root == RootRole::takes && self != shape.root) return {};
  // Which of the others' input blocks is this rank's.
  const int label = record.input == BlockCount::per_rank ? self : 0;
  if (record.reduces == all_ranks) return {make.sum(0, shape.ranks, label, label)};
  if (record.reduces != nothing)
    return {make.sum(0, record.reduces == up_to_self ? self + 1 : self)};
  if (record.output == BlockCount::one) return {make.from(shape.root, label)};
  if (record.output == BlockCount::per_rank) {
    return make.for_each_rank([&](int rank) { return make.from(rank, label); });
  }
  return {make.from_neighbour(-1, 0),
          make.from_neighbour(1, record.input == BlockCount::one ? 0 : 1)};
}

}  // namespace

WorkloadBlocks::WorkloadBlocks(const WorkloadShape& shape)
    : input{input_blocks_of(shape)}, output{output_blocks_of(shape)} {}

std::size_t bytes_of(std::span<const WorkloadBlock> blocks) {
  return std::transform_reduce(blocks.begin(), blocks.end(), std::size_t{0}, std::plus{},
                               [](const WorkloadBlock& block) { return block.bytes; });
}

Workload::Workload(const WorkloadShape& shape)
    : shape_{shape},
      blocks_{shape},
      input_{buffer_for(blocks_.input)},
      output_{buffer_for(blocks_.output)} {
  refill();
}

Workload::Buffer Workload::buffer_for(std::span<const WorkloadBlock> blocks) const {
  const std::size_t unit = is_reduction(shape_.collective) ? shape_.type->size : 1;
  Buffer buffer{std::vector<std::byte>(bytes_of(blocks))};
  for (const WorkloadBlock& block : blocks) buffer.counts.push_back(block.bytes / unit);
  return buffer;
}

std::vector<std::byte> Workload::period_of(const WorkloadBlock& block) const {
  const std::size_t element = shape_.type->size;
  std::vector<std::byte> period(std::min(block.bytes, elements_in_period * element), spoilt);
  if (block.first == block.end) return period;  // the first rank's part in an exscan
  if (!is_reduction(shape_.collective)) {
    for (std::int64_t index = 0; index < std::ssize(period); ++index) {
      period[index] =
          static_cast<std::byte>(scramble({round_, block.first, block.label, index}) % 255);
    }
    return period;
  }
  // In a large job the ranks take turns, element by element, and the others give 0.
  const int turns = (shape_.ranks + most_terms - 1) / most_terms;
  for (int index = 0; index * element < period.size(); ++index) {
    int sum = 0;
    for (int rank = block.first; rank < block.end; ++rank) {
      if ((rank + index) % turns != 0) continue;
      sum += 1 + static_cast<int>(scramble({round_, rank, block.label, index}) % 4);
    }
    shape_.type->store(&period[index * element], sum);
  }
  return period;
}

void Workload::fill(Buffer& buffer, std::span<const WorkloadBlock> blocks) const {
  std::byte* place = buffer.bytes.data();
  for (const WorkloadBlock& block : blocks) {
    const std::vector<std::byte> period = period_of(block);
    for (std::size_t done = 0; done < block.bytes; done += period.size()) {
      place = std::copy_n(period.data(), std::min(period.size(), block.bytes - done), place);
    }
  }
}

void Workload::refill() {
  ++round_;
  fill(input_, blocks_.input);
  if (record_of(shape_.collective).input == BlockCount::none && shape_.self == shape_.root) {
    fill(output_, blocks_.output);
  } else {
    std::ranges::fill(output_.bytes, spoilt);
  }
}

std::optional<std::size_t> Workload::first_wrong_byte() const {
  const std::byte* place = output_.bytes.data();
  for (const WorkloadBlock& block : blocks_.output) {
    const std::vector<std::byte> period = period_of(block);
    for (std::size_t done = 0; done < block.bytes; done += period.size()) {
      const std::byte* const end = place + std::min(period.size(), block.bytes - done);
      if (!std::equal(place, end, period.data())) {
        return std::mismatch(place, end, period.data()).first - output_.bytes.data();
      }
      place = end;
    }
  }
  return std::nullopt;
}

}  // namespace weft::cli

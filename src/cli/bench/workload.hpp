// One rank's buffers for a collective, and what they must hold after it. The answer is worked out
// from the definition of the collective, with no communication.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "cli/bench/number_type.hpp"
#include "plan/ir/call.hpp"

namespace weft::cli {

struct WorkloadShape {
  impl::Collective collective{};
  const NumberType* type = nullptr;
  /// Of a block. In a v form, every other block has half as many elements.
  std::size_t size = 0;
  int ranks = 1;
  Rank self{};
  Rank root{};
};

/// It holds the sum of what the ranks from `first` up to `end` have under `label`.
struct WorkloadBlock {
  std::size_t bytes;
  int first;
  int end;
  int label;
};

/// Neighbourhood collectives run on a ring: sources are the ranks before and after, destinations
/// those after and before.
struct WorkloadBlocks {
  explicit WorkloadBlocks(const WorkloadShape& shape);

  std::vector<WorkloadBlock> input;
  std::vector<WorkloadBlock> output;
};

std::size_t bytes_of(std::span<const WorkloadBlock> blocks);

class Workload {
 public:
  struct Buffer {
    std::vector<std::byte> bytes;
    /// Each block's length: in elements for a reduction, and otherwise in bytes.
    std::vector<std::size_t> counts;
  };

  explicit Workload(const WorkloadShape& shape);

  [[nodiscard]] const WorkloadShape& shape() const { return shape_; }
  Buffer& input() { return input_; }
  Buffer& output() { return output_; }

  /// Gives the input new values and spoils the output, so that no earlier result can pass.
  void refill();
  /// Where the output first differs from the right one.
  [[nodiscard]] std::optional<std::size_t> first_wrong_byte() const;

 private:
  [[nodiscard]] Buffer buffer_for(std::span<const WorkloadBlock> blocks) const;
  /// A block repeats this.
  [[nodiscard]] std::vector<std::byte> period_of(const WorkloadBlock& block) const;
  void fill(Buffer& buffer, std::span<const WorkloadBlock> blocks) const;

  WorkloadShape shape_;
  WorkloadBlocks blocks_;
  Buffer input_;
  Buffer output_;
  int round_ = 0;
};

}  // namespace weft::cli

// One rank's buffers for a collective, and what they must hold after it. The answer is worked out
// from the definition of the collective, with no communication.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <weft/detail/combiner.hpp>
#include <weft/float16.hpp>

#include "plan/ir/call.hpp"

namespace weft::cli {

struct NumberType {
  std::string_view name;
  std::size_t size;
  void (*store)(std::byte* place, int value);
  const detail::Combiner& (*sum)();
};

template <class Number>
constexpr NumberType number_type(std::string_view name) {
  return {name, sizeof(Number),
          [](std::byte* place, int value) {
            const auto number = static_cast<Number>(value);
            std::memcpy(place, &number, sizeof number);
          },
          []() -> auto& { return detail::combiner_of<detail::Form::blocking, Number>(sum); }};
}

inline constexpr std::array number_types{
    number_type<std::int32_t>("int32"), number_type<std::int64_t>("int64"),
    number_type<float16>("float16"),    number_type<bfloat16>("bfloat16"),
    number_type<float>("float"),        number_type<double>("double")};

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

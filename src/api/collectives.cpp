// Checks the buffers of a collective, sizes those that ask for it, and hands them to the core.
#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include <weft/detail/operand.hpp>

#include "api/combiner.hpp"
#include "api/edge.hpp"
#include "api/operand.hpp"
#include "base/error.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/calls/unsized.hpp"
#include "data/average.hpp"
#include "data/view.hpp"

namespace weft::detail {
namespace {

/// One entry for each peer, which takes no allocation in a communicator the size of a node.
template <class T>
using PerPeer = boost::container::small_vector<T, 64>;

using BlockList = PerPeer<impl::View>;

enum class Side : bool { input, output };

constexpr const char* name_of(Side side) { return side == Side::input ? "input" : "output"; }

void divide_by_layouts(const Operand& operand, BlockList& list) {
  const Partition& partition = *operand.partition;
  for (std::size_t block = 0; block < partition.blocks; ++block) {
    const Shape& shape = partition.shape_of(partition.layouts, block);
    list.push_back(view_of(
        {.base = operand.base, .bytes = shape.bytes_in(partition.length), .layout = shape.type()}));
  }
}

void divide_into_buckets(const Operand& operand, BlockList& list) {
  for (std::size_t block = 0; block < operand.partition->blocks; ++block) {
    const std::span bucket = operand.partition->bucket_of(operand.base, block);
    list.push_back(impl::View::of(bucket.data(), bucket.size()));
  }
}

void divide_by_counts(const Operand& operand, Side side, BlockList& list) {
  const Partition& partition = *operand.partition;
  const impl::View whole = view_of(operand);
  const std::size_t length = operand.bytes / operand.value_size;
  std::size_t end = 0;
  for (std::size_t block = 0; block < partition.blocks; ++block) {
    const std::size_t count = partition.counts[block];
    const std::size_t offset = partition.has_offsets ? partition.offsets[block] : end;
    if (offset > length || count > length - offset) {
      fail(Errc::count, "block {} has {} values from index {}, but the {} has only {}", block,
           count, offset, name_of(side), length);
    }
    list.push_back(whole.part(offset * operand.value_size, count * operand.value_size));
    end = offset + count;
  }
  if (!partition.has_offsets && end != length) {
    fail(Errc::count, "the counts add up to {}, but the {} has {} values", end, name_of(side),
         length);
  }
}

void require_disjoint(const Partition& partition) {
  PerPeer<std::size_t> order;
  for (std::size_t block = 0; block < partition.blocks; ++block) {
    if (partition.counts[block] != 0) order.push_back(block);
  }
  std::ranges::sort(order, {}, [&](std::size_t block) { return partition.offsets[block]; });
  const auto clash = std::ranges::adjacent_find(order, [&](std::size_t first, std::size_t next) {
    return partition.offsets[first] + partition.counts[first] > partition.offsets[next];
  });
  if (clash != order.end()) {
    fail(Errc::buffer, "blocks {} and {} of the output overlap", clash[0], clash[1]);
  }
}

/// Fills `list` with the `peers` blocks that `weft::blocks` described. Refuses any that leave the
/// buffer, and outputs that overlap.
void divide(const Operand& operand, Side side, std::size_t peers, BlockList& list) {
  const Partition& partition = *operand.partition;
  if (partition.blocks != peers) {
    fail(Errc::count, "the {} has {} blocks, but needs {}", name_of(side), partition.blocks, peers);
  }
  if (partition.has_offsets && partition.offsets.size() != peers) {
    fail(Errc::count, "the {} has {} counts but {} offsets", name_of(side), peers,
         partition.offsets.size());
  }
  if (partition.shape_of != nullptr) return divide_by_layouts(operand, list);
  if (partition.bucket_of != nullptr) return divide_into_buckets(operand, list);
  divide_by_counts(operand, side, list);
  if (side == Side::output && partition.has_offsets) require_disjoint(partition);
}

class ResizedRooms final : public impl::BlockRooms {
 public:
  explicit ResizedRooms(const Operand& output) : output_{output} {}
  void make(std::span<const std::size_t> sizes, std::span<impl::View> rooms) override {
    resize(output_.operand(), sizes, rooms);
  }

 private:
  KeptOutput output_;
};

/// What a rank has of an average.
struct Sums {
  void divide() const { impl::divide_sums(view, element, count); }

  impl::View view;
  impl::Element element;
  int count;
};

struct Averaging final : Epilogue {
  explicit Averaging(const Sums& of) : sums{of}, layout{of.view.layout} {}
  void run(const Status& /*status*/) override { sums.divide(); }

  Sums sums;
  impl::Ref<const impl::Datatype> layout;
};

using impl::BlockCount;
using impl::RootRole;

/// Builds the core's call, and holds what that refers to.
class PreparedCall {
 public:
  PreparedCall(impl::Communicator& core, const CollectiveArguments& arguments,
               Form form = Form::blocking)
      : core_{core}, arguments_{arguments}, record_{record_of(arguments.kind)}, form_{form} {
    call_.kind = record_.kind;
    call_.root = arguments.root;
    if (const Combiner* const combiner = arguments.reducer.combiner) {
      call_.operands.reduction = op_.bind(*combiner);
    }
    if (impl::only_synchronizes(call_.kind)) return;
    if (record_.input == BlockCount::none) {
      prepare_bcast(arguments.output);
    } else if (arguments.input == nullptr) {
      prepare_in_place(arguments.output);
    } else {
      prepare(*arguments.input, arguments.output);
    }
  }

  [[nodiscard]] const impl::CollectiveCall& call() const { return call_; }

  [[nodiscard]] impl::Request* start() const {
    if (form_ == Form::persistent) return impl::persistent_collective(core_, call_);
    if (!is_unsized_) return impl::start_collective(core_, call_);
    const bool receives = record_.kind == Kind::bcast ? !is_root() : has_output();
    return impl::start_unsized(
        core_, call_, receives ? std::make_unique<ResizedRooms>(arguments_.output) : nullptr);
  }

  [[nodiscard]] Sums sums() const {
    const impl::View& output = call_.operands.output.first;
    const bool has_all = call_.in_place && !call_.shares.empty();
    return {has_all ? output.part(0, call_.shares[core_.rank()]) : output,
            call_.operands.reduction.type()->element(), core_.size()};
  }

 private:
  using Sizes = PerPeer<std::size_t>;

  [[nodiscard]] bool is_root() const { return core_.rank() == arguments_.root; }
  [[nodiscard]] bool has_input() const { return record_.root != RootRole::gives || is_root(); }
  [[nodiscard]] bool has_output() const { return record_.root != RootRole::takes || is_root(); }

  [[nodiscard]] std::size_t blocks_in(BlockCount holds) const {
    if (holds == BlockCount::none || holds == BlockCount::one) return 1;
    if (holds == BlockCount::per_rank) return core_.size();
    if (!core_.topology) fail(Errc::topology, "the communicator is neither a grid nor a graph");
    return (holds == BlockCount::per_source ? core_.topology->sources
                                            : core_.topology->destinations)
        .size();
  }

  /// Describes a buffer whose sizes are all given.
  [[gnu::always_inline]] impl::BlockViews describe(const Operand& operand, Side side,
                                                   BlockCount holds) {
    if (holds == BlockCount::one) return {view_of(operand)};
    return describe_several(operand, side, blocks_in(holds));
  }

  [[gnu::noinline]] impl::BlockViews describe_several(const Operand& operand, Side side,
                                                      std::size_t blocks) {
    if (operand.partition != nullptr) {
      BlockList& list = side == Side::input ? input_blocks_ : output_blocks_;
      divide(operand, side, blocks, list);
      return {.each = {list.data(), list.size()}};
    }
    if (blocks == 0 ? operand.bytes != 0 : operand.bytes % (blocks * operand.value_size) != 0) {
      fail(Errc::count, "the {} has {} values, which do not divide into {} equal blocks",
           name_of(side), operand.bytes / operand.value_size, blocks);
    }
    return {view_of(operand).part(0, blocks == 0 ? 0 : operand.bytes / blocks)};
  }

  void prepare_bcast(const Operand& data) {
    call_.operands.output = {view_of(data)};
    if (data.resizer == nullptr) return;
    is_unsized_ = form_ == Form::nonblocking;
    if (!is_unsized_) return resize_output(data, told_sizes(Kind::bcast, call_.operands.output));
    if (is_root()) resize(data, data.bytes);  // for its counts
  }

  void prepare_in_place(const Operand& data) {
    impl::Operands& operands = call_.operands;
    // The buffer is laid out as the larger side is.
    const BlockCount holds = record_.input == BlockCount::one ? record_.output : record_.input;
    const bool is_scatter = record_.root == RootRole::gives;
    const impl::BlockViews all = describe(data, is_scatter ? Side::input : Side::output, holds);
    if (record_.root == RootRole::none || is_root()) {
      call_.in_place = true;
      impl::BlockViews& whole = is_scatter ? operands.input : operands.output;
      whole = all;
      if (arguments_.kind == Kind::reduce_scatter) take_shares(data, whole);
    } else {
      const std::size_t own = holds == BlockCount::one ? 0 : core_.rank();
      impl::BlockViews& single = is_scatter ? operands.output : operands.input;
      single.first = all.part(own, 0, all.size_of(own));
    }
  }

  void prepare(const Operand& in, const Operand& out) {
    impl::Operands& operands = call_.operands;
    if (has_input()) operands.input = describe(in, Side::input, record_.input);
    if (has_input() && has_output()) require_apart(in, out);
    if (arguments_.reducer.combiner != nullptr && in.value_size != out.value_size) {
      count_in(out, operands.input.size_of(0));
    }

    if (out.resizer != nullptr) {
      prepare_resizing(out);
    } else if (has_output()) {
      if (has_input() && output_follows_input()) require_output_size(out);
      operands.output = describe(out, Side::output, record_.output);
    }
    if (arguments_.kind == Kind::reduce_scatter) take_shares(in, operands.input);
  }

  /// The collective that tells a `resizing` output its sizes. None if this rank's input does.
  [[nodiscard]] std::optional<Kind> sized_by() const {
    if (is_reduction(record_.kind)) return std::nullopt;
    if (!has_equal_blocks(record_.kind)) return record_.equal_form;
    return record_.root == RootRole::gives ? std::optional{Kind::bcast} : std::nullopt;
  }

  [[gnu::noinline]] void prepare_resizing(const Operand& out) {
    const std::optional<Kind> teller = sized_by();
    if (out.partition != nullptr && has_input() && has_output()) {
      require_apart_from_buckets(*arguments_.input, out);
    }
    is_unsized_ = teller && form_ == Form::nonblocking;
    if (is_unsized_) return static_cast<void>(blocks_in(record_.output));  // checks the topology
    const Sizes sizes = teller ? told_sizes(*teller, call_.operands.input) : implied_sizes();
    if (has_output()) resize_output(out, sizes);
  }

  /// Whether every block of the output has the size of this rank's own block of the input.
  [[nodiscard]] bool output_follows_input() const {
    if (!impl::has_equal_blocks(record_.kind)) return record_.output == BlockCount::one;
    return blocks_in(record_.input) != 0;
  }

  void require_output_size(const Operand& out) const {
    const std::size_t needed =
        call_.operands.input.size_of(core_.rank()) * blocks_in(record_.output);
    if (out.bytes != needed) [[unlikely]] {
      fail(Errc::count, "the output has {} values, but the input makes {}",
           out.bytes / out.value_size, count_in(out, needed));
    }
  }

  [[nodiscard]] Sizes implied_sizes() const {
    const std::size_t blocks = blocks_in(record_.output);
    if (blocks != 0 && !output_follows_input()) {
      fail(Errc::count, "a rank with no destinations cannot tell the size of its output");
    }
    return Sizes(blocks, call_.operands.input.size_of(core_.rank()));
  }

  /// Sends the sizes of the blocks along the same paths as the blocks will take.
  [[nodiscard]] Sizes told_sizes(Kind teller, const impl::BlockViews& outgoing) const {
    Sizes sent(blocks_in(record_.input));
    for (std::size_t block = 0; block < sent.size(); ++block) sent[block] = outgoing.size_of(block);
    // A broadcast works in place, and nothing comes from `no_rank`.
    Sizes received(blocks_in(record_.output), teller == Kind::bcast ? sent[0] : 0);

    constexpr std::size_t size = sizeof(std::size_t);
    const Operand in{sent.data(), sent.size() * size, size};
    const Operand out{received.data(), received.size() * size, size};
    const CollectiveArguments sizing{arguments_.call, teller, arguments_.root, &in, out};
    impl::run_collective(core_, PreparedCall{core_, sizing}.call());
    return received;
  }

  void resize_output(const Operand& out, const Sizes& sizes) {
    output_blocks_.resize(sizes.size());
    const std::span rooms{output_blocks_.data(), output_blocks_.size()};
    resize(out, {sizes.data(), sizes.size()}, rooms);
    if (output_parts(arguments_.kind) == Parts::blocks) {
      call_.operands.output = {.each = rooms};
    } else {
      call_.operands.output = {rooms.empty() ? impl::View{} : rooms.front()};
    }
  }

  /// The core takes the vector of a `reduce_scatterv` whole, and the sizes of its blocks apart.
  void take_shares(const Operand& vector, impl::BlockViews& blocks) {
    if (vector.partition->counts == nullptr || vector.partition->has_offsets) {
      fail(Errc::argument, "the blocks must follow each other; give counts alone");
    }
    for (const impl::View& block : blocks.each) {
      count_in(arguments_.output, block.size);
      shares_.push_back(block.size);
    }
    call_.shares = {shares_.data(), shares_.size()};
    blocks = {view_of(vector)};
  }

  impl::Communicator& core_;
  const CollectiveArguments& arguments_;
  const impl::CollectiveRecord& record_;
  Form form_;
  /// The sizes of its output come with the blocks.
  bool is_unsized_ = false;
  impl::CollectiveCall call_;
  BoundOperator op_;
  BlockList input_blocks_;
  BlockList output_blocks_;
  PerPeer<Bytes> shares_;
};

}  // namespace

void run_collective(const Communicator& among, const CollectiveArguments& arguments) {
  as_call(arguments.call, [&] {
    impl::Communicator& core = core_of(among);
    const PreparedCall prepared{core, arguments};
    impl::run_collective(core, prepared.call());
    if (arguments.reducer.averages) prepared.sums().divide();
  });
}

Rank find_root(const Communicator& among, const char* call, bool is_root) {
  // The maximum gives the highest claim and, negated, the lowest.
  const int rank = among.rank();
  std::array claims = is_root ? std::array{rank, -rank} : std::array{-1, -among.size()};
  Collectives<Form::blocking>{among, call}.allreduce(claims, max);
  return as_call(call, [&] {
    const auto [highest, negated_lowest] = claims;
    if (highest < 0) fail(Errc::root, "no rank says that it is the root");
    if (highest != -negated_lowest) {
      fail(Errc::root, "ranks {} and {} both say that they are the root", -negated_lowest, highest);
    }
    return Rank{highest};
  });
}

Request request_collective(const Communicator& among, const CollectiveArguments& arguments,
                           Form form) {
  return as_call(arguments.call, [&] {
    const PreparedCall prepared{core_of(among), arguments, form};
    Request request = wrap(prepared.start(), arguments.call, form);
    if (!arguments.reducer.averages) return request;
    return with_epilogue(std::move(request), std::make_unique<Averaging>(prepared.sums()));
  });
}

}  // namespace weft::detail

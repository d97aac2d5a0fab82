// Checks the buffers of a collective, sizes those that ask for it, and hands them to the core.
#include "comm/calls/collectives.hpp"

#include <algorithm>
#include <array>

#include "api/block_list.hpp"
#include "api/collective_rules.hpp"
#include "api/combiner.hpp"
#include "api/edge.hpp"
#include "api/operand.hpp"

namespace weft::detail {
namespace {

/// Builds the core's call, and holds what that refers to.
class PreparedCall {
 public:
  PreparedCall(impl::Communicator& core, const CollectiveArguments& arguments)
      : core_{core}, arguments_{arguments}, rule_{rule_of(arguments.kind)} {
    call_.kind = rule_.core;
    call_.root = arguments.root;
    if (arguments.combiner != nullptr) call_.operands.reduction = op_.bind(*arguments.combiner);
    if (impl::only_synchronizes(call_.kind)) return;
    if (arguments.kind == Kind::bcast) {
      prepare_bcast(arguments.output);
    } else if (arguments.input == nullptr) {
      prepare_in_place(arguments.output);
    } else {
      prepare(*arguments.input, arguments.output);
    }
  }

  [[nodiscard]] const impl::CollectiveCall& call() const { return call_; }

 private:
  using Sizes = PerPeer<std::size_t>;

  [[nodiscard]] bool is_root() const { return core_.rank() == arguments_.root; }
  [[nodiscard]] bool has_input() const {
    return rule_.only_at_root != OnlyAtRoot::input || is_root();
  }
  [[nodiscard]] bool has_output() const {
    return rule_.only_at_root != OnlyAtRoot::output || is_root();
  }

  [[nodiscard]] std::size_t blocks_in(Holds holds) const {
    if (holds == Holds::one) return 1;
    if (holds == Holds::per_rank) return core_.size();
    if (!core_.topology) fail(Errc::topology, "the communicator is neither a grid nor a graph");
    return (holds == Holds::per_source ? core_.topology->sources : core_.topology->destinations)
        .size();
  }

  /// Describes a buffer whose sizes are all given.
  [[gnu::always_inline]] impl::BlockViews describe(const Operand& operand, Side side, Holds holds) {
    if (holds == Holds::one) return {view_of(operand)};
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
    if (data.resizer != nullptr) resize_output(data, told_sizes(call_.operands.output));
  }

  void prepare_in_place(const Operand& data) {
    impl::Operands& operands = call_.operands;
    // The buffer is laid out as the larger side is.
    const Holds holds = std::max(rule_.input, rule_.output);
    const bool is_scatter = rule_.only_at_root == OnlyAtRoot::input;
    const impl::BlockViews all = describe(data, is_scatter ? Side::input : Side::output, holds);
    if (rule_.only_at_root == OnlyAtRoot::neither || is_root()) {
      call_.in_place = true;
      impl::BlockViews& whole = is_scatter ? operands.input : operands.output;
      whole = all;
      if (arguments_.kind == Kind::reduce_scatterv) take_shares(data, whole);
    } else {
      const std::size_t own = holds == Holds::one ? 0 : core_.rank();
      impl::BlockViews& single = is_scatter ? operands.output : operands.input;
      single.first = all.part(own, 0, size_of(all, own));
    }
  }

  void prepare(const Operand& in, const Operand& out) {
    impl::Operands& operands = call_.operands;
    if (has_input()) operands.input = describe(in, Side::input, rule_.input);
    if (has_input() && has_output()) require_apart(in, out);
    if (arguments_.combiner != nullptr && in.value_size != out.value_size) {
      count_in(out, size_of(operands.input, 0));
    }

    if (out.resizer != nullptr) {
      prepare_resizing(out);
    } else if (has_output()) {
      if (has_input() && output_follows_input()) require_output_size(out);
      operands.output = describe(out, Side::output, rule_.output);
    }
    if (arguments_.kind == Kind::reduce_scatterv) take_shares(in, operands.input);
  }

  [[gnu::noinline]] void prepare_resizing(const Operand& out) {
    const bool is_implied = rule_.sized_by == Kind::barrier;
    const Sizes sizes = is_implied ? implied_sizes() : told_sizes(call_.operands.input);
    if (has_output()) resize_output(out, sizes);
  }

  static std::size_t size_of(const impl::BlockViews& blocks, std::size_t block) {
    return blocks.each.empty() ? blocks.first.size : blocks.each[block].size;
  }

  /// Whether every block of the output has the size of this rank's own block of the input.
  [[nodiscard]] bool output_follows_input() const {
    if (!impl::has_equal_blocks(rule_.core)) return rule_.output == Holds::one;
    return blocks_in(rule_.input) != 0;
  }

  void require_output_size(const Operand& out) const {
    const std::size_t needed =
        size_of(call_.operands.input, core_.rank()) * blocks_in(rule_.output);
    if (out.bytes != needed) [[unlikely]] {
      fail(Errc::count, "the output has {} values, but the input makes {}",
           out.bytes / out.value_size, count_in(out, needed));
    }
  }

  [[nodiscard]] Sizes implied_sizes() const {
    const std::size_t blocks = blocks_in(rule_.output);
    if (blocks != 0 && !output_follows_input()) {
      fail(Errc::count, "a rank with no destinations cannot tell the size of its output");
    }
    return Sizes(blocks, size_of(call_.operands.input, core_.rank()));
  }

  /// Sends the sizes of the blocks along the same paths as the blocks will take.
  [[nodiscard]] Sizes told_sizes(const impl::BlockViews& outgoing) const {
    Sizes sent(blocks_in(rule_.input));
    for (std::size_t block = 0; block < sent.size(); ++block)
      sent[block] = size_of(outgoing, block);
    // A broadcast works in place, and nothing comes from `no_rank`.
    Sizes received(blocks_in(rule_.output), rule_.sized_by == Kind::bcast ? sent[0] : 0);

    constexpr std::size_t size = sizeof(std::size_t);
    const Operand in{sent.data(), sent.size() * size, size};
    const Operand out{received.data(), received.size() * size, size};
    const CollectiveArguments sizing{arguments_.call, rule_.sized_by, arguments_.root, &in, out};
    impl::run_collective(core_, PreparedCall{core_, sizing}.call());
    return received;
  }

  void resize_output(const Operand& out, const Sizes& sizes) {
    const Operand room = resized(out, {sizes.data(), sizes.size()});
    if (output_parts(arguments_.kind) == Parts::blocks) {
      divide(room, {sizes.data(), sizes.size()}, output_blocks_);
      call_.operands.output = {.each = {output_blocks_.data(), output_blocks_.size()}};
    } else {
      call_.operands.output = describe(room, Side::output, rule_.output);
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
  const Rule& rule_;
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
    impl::run_collective(core, PreparedCall{core, arguments}.call());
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
  const auto make = form == Form::persistent ? impl::persistent_collective : impl::start_collective;
  return as_call(arguments.call, [&] {
    impl::Communicator& core = core_of(among);
    return wrap(make(core, PreparedCall{core, arguments}.call()), arguments.call, form);
  });
}

}  // namespace weft::detail

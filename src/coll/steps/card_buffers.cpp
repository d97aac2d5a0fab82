#include "coll/steps/card_buffers.hpp"

#include <cstdint>

#include "plan/ir/blocks.hpp"

namespace weft::impl {
namespace {

std::size_t in_whole_lines(std::size_t size) {
  return (size + cache_line_size - 1) / cache_line_size * cache_line_size;
}

bool is_one_range(const BlockViews& blocks) {
  return blocks.each.empty() && blocks.first.is_contiguous();
}

bool serves_in_place(const BlockViews& blocks, std::size_t alignment) {
  return is_one_range(blocks) &&
         reinterpret_cast<std::uintptr_t>(blocks.first.base) % alignment == 0;
}

void copy_blocks(const BlockViews& to, const BlockViews& from, Bytes block, Bytes total) {
  for (std::size_t index = 0; index * block < total; ++index) {
    copy(to.part(index, 0, block), from.part(index, 0, block));
  }
}

}  // namespace

void CardBuffers::open(Card& card, const Requirements& call) try {
  given_ = &call.operands;
  extents_ = call.schedule.extents;
  scratch_stride_ = in_whole_lines(chain_scratch_for(call.schedule));
  place(card, call);
  operands_ = {.input = {View::of(input_.start.local, extents_.block)},
               .output = {View::of(output_.start.local, extents_.block)},
               .reduction = given_->reduction};
  if (output_.is_staged && extents_.is_output_written && call.schedule.fragments == 1 &&
      is_one_range(given_->output)) {
    delivery_ = {given_->output.first.base, extents_.output};
  }
} catch (...) {
  close();
  throw;
}

void CardBuffers::place(Card& card, const Requirements& call) {
  const std::size_t input = in_whole_lines(extents_.input);
  const std::size_t output = in_whole_lines(extents_.output);
  const std::size_t scratch = call.lanes * scratch_stride_;
  if (input + output + scratch == 0) return;
  const bool is_short = call.bank != nullptr && call.bank->has_free_cell() &&
                        call.schedule.fragments == 1 &&
                        input + output + scratch <= CardBank::cell_size;
  input_.is_staged = input != 0 && (is_short || !serves_in_place(given_->input, call.alignment));
  output_.is_staged = is_short || !serves_in_place(given_->output, call.alignment);
  const std::size_t output_at = input_.is_staged ? input : 0;
  const std::size_t scratch_at = output_at + (output_.is_staged ? output : 0);
  if (is_short) bank_ = call.bank;
  workspace_ = is_short ? bank_->take() : allocate(card, scratch_at + scratch);
  input_.start = workspace_;
  output_.start = workspace_ + output_at;
  scratch_ = workspace_ + scratch_at;

  const auto pin = [&](Buffer& buffer, const BlockViews& blocks, Bytes size, bool is_written) {
    if (buffer.is_staged || size == 0) return;
    buffer.pinning =
        card.pin({blocks.first.base, size}, is_written ? Card::Use::target : Card::Use::source);
    buffer.start = buffer.pinning->start();
  };
  pin(input_, given_->input, extents_.input, false);
  pin(output_, given_->output, extents_.output, extents_.is_output_written);
}

CardAddress CardBuffers::allocate(Card& card, std::size_t size) {
  if (size == 0) return {};
  pinning_ = card.pin({memory_.reserve(size), size}, Card::Use::target);
  return pinning_->start();
}

void CardBuffers::close() {
  if (bank_ != nullptr) bank_->give_back(workspace_);
  pinning_.reset();  // before its memory
  *this = {};
}

void CardBuffers::pack() const {
  if (input_.is_staged) copy_blocks(operands_.input, given_->input, extents_.block, extents_.input);
  if (output_.is_staged && extents_.is_output_given) {
    copy_blocks(operands_.output, given_->output, extents_.block, extents_.output);
  }
}

void CardBuffers::unpack() const {
  if (needs_unpacking()) {
    copy_blocks(given_->output, operands_.output, extents_.block, extents_.output);
  }
}

void CardBuffers::bind(Binding& binding, std::size_t offset, std::size_t lane) const {
  binding.spaces = {extents_.input != 0 ? input_.start + offset : CardAddress{},
                    output_.start + offset, scratch_ + lane * scratch_stride_};
  binding.block_size = extents_.block;
  binding.delivery = delivery_;
}

}  // namespace weft::impl

#include "engine/mapped_run.hpp"

#include <new>

namespace weft::impl {

bool MappedSite::touches_pool(const Operands& operands) {
  const auto is_in_pool = [&](const View& view) { return ranges.find({view.base, 1}) != nullptr; };
  return is_in_pool(operands.input.first) || is_in_pool(operands.output.first);
}

MappedRun::MappedRun(const Schedule& staged, const Operands& operands, MappedSite& site, Seal seal,
                     Reach reach)
    : schedule_{staged.mapped.get()},
      site_{&site},
      board_{&site.bank.board()},
      call_{board_->take()},
      reach_{reach},
      awaited_{board_->turn_of(call_)},
      frame_{.operands = &operands} {
  if (schedule_ != nullptr && !(locate(schedule_->last.opened[0], opened_[0]) &&
                                locate(schedule_->last.opened[1], opened_[1]))) {
    schedule_ = nullptr;
  }
  if (schedule_ != nullptr) {
    form_ = std::max<std::uint16_t>(static_cast<std::uint16_t>(schedule_->form ^ seal >> 48), 1);
    if (reach == Reach::attached) form_ |= 1U << 16;
  }
  if (can_advance()) vote();
}

bool MappedRun::locate(const Opening& opening, OpenRange& range) const {
  if (opening.block.size == 0) return true;
  const Operands& operands = *frame_.operands;
  const BlockViews& blocks = opening.block.space == Space::input ? operands.input : operands.output;
  if (!blocks.each.empty() || !blocks.first.is_contiguous()) return false;
  // The opening is that of the last fragment.
  range.size = (schedule_->fragments - 1) * schedule_->fragment_size + opening.block.size;
  range.stride = opening.is_by_rank ? blocks.first.size : Bytes{};
  const View all = blocks.part(opening.block.block, opening.block.offset,
                               range.stride * (site_->bank.size() - 1) + range.size);
  if (reach_ == Reach::attached) {
    range.offset = reinterpret_cast<RemoteAddress>(all.base);
    return operands.output.first.is_contiguous();
  }
  const std::optional<FileOffset> offset = site_->ranges.offset_of({all.base, all.size});
  range.offset = offset.value_or(0);
  return offset.has_value();
}

void MappedRun::advance() {
  if (stage_ == Stage::queued) vote();
  if (stage_ == Stage::voting) count_votes();
  if (stage_ == Stage::working) work();
  if (stage_ == Stage::leaving) leave();
}

void MappedRun::vote() {
  if (reach_ == Reach::attached && !site_->peers.can_attach()) schedule_ = nullptr;
  try {
    if (schedule_ != nullptr) frame_.scratch = site_->scratch.reserve(scratch_for(*schedule_));
  } catch (const std::bad_alloc&) {
    schedule_ = nullptr;
  }
  if (schedule_ == nullptr) {
    board_->refuse(call_);
    return end(Stage::refused);
  }
  board_->propose(call_, form_, opened_);
  site_->bank.announce();
  stage_ = Stage::voting;
}

void MappedRun::count_votes() {
  for (; member_ < site_->bank.size(); ++member_) {
    if (!await(board_->notice_of(member_, call_))) return;
    if (!board_->agrees(member_, call_, form_)) return end(Stage::refused);
  }
  site_->peers.bind(site_->bank);
  stage_ = Stage::working;
}

void MappedRun::work() {
  for (; fragment_ < schedule_->fragments; ++fragment_) {
    if (is_recording() && step_ == 0) events_.begin_fragment(*schedule_, fragment_);
    if (!run_steps()) return;
    if (is_recording()) events_.end_fragment();
    frame_.offset += schedule_->fragment_size;
    step_ = 0;
  }
  site_->progress += schedule_->fragments + 1;
  publish(site_->progress);
  member_ = 0;
  stage_ = Stage::leaving;
}

bool MappedRun::run_steps() {
  const std::vector<Step>& steps = schedule_->plan_of(fragment_).steps;
  const Tick tick = site_->progress + fragment_ + 1;
  while (step_ < steps.size()) {
    const Step& step = steps[step_++];
    if (is_recording()) events_.begin_step(step, fragment_);
    if (step.action == Action::signal) {
      publish(tick);
    } else if (step.action == Action::wait) {
      if (!await({&board_->progress_of(step.peer), tick})) return false;
    } else {
      perform(step);
    }
  }
  return true;
}

void MappedRun::perform(const Step& step) try {
  if (reach_ == Reach::pool) {
    site_->peers.perform(step, frame_);
  } else if (!site_->peers.perform_attached(step, frame_)) {
    board_->admit_failure(call_);
  }
} catch (...) {
  if (!error_) error_ = std::current_exception();
}

// Any member may still be at work in this one's buffers.
void MappedRun::leave() {
  for (; member_ < site_->bank.size(); ++member_) {
    if (!await({&board_->progress_of(member_), site_->progress})) return;
    has_failed_ |= reach_ == Reach::attached && board_->has_failed(member_, call_);
  }
  if (has_failed_) return end(Stage::refused);
  ++(reach_ == Reach::pool ? site_->runs : site_->attached_runs);
  site_->scratch.trim();
  end(Stage::served);
}

void MappedRun::publish(Tick progress) const {
  board_->progress_of(site_->bank.self()).store(progress, std::memory_order_release);
  site_->bank.announce();
}

void MappedRun::end(Stage outcome) {
  stage_ = outcome;
  board_->end(call_);
  site_->bank.announce();
}

}  // namespace weft::impl

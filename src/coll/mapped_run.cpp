#include "coll/mapped_run.hpp"

#include <new>

namespace weft::impl {

bool MappedSite::touches_pool(const Operands& operands) {
  const auto is_in_pool = [&](const View& view) { return ranges.find({view.base, 1}) != nullptr; };
  return is_in_pool(operands.input.first) || is_in_pool(operands.output.first);
}

MappedRun::MappedRun(const Schedule& staged, const Operands& operands, MappedSite& site,
                     SignatureHash signature_hash)
    : schedule_{staged.mapped.get()},
      site_{&site},
      exchange_{&site.bank.address_exchange()},
      call_{exchange_->take()},
      awaited_{exchange_->turn_of(call_)},
      frame_{.operands = &operands} {
  if (schedule_ != nullptr && !(locate(schedule_->last.opened[0], opened_[0]) &&
                                locate(schedule_->last.opened[1], opened_[1]))) {
    schedule_ = nullptr;
  }
  if (schedule_ != nullptr) {
    form_ = std::max<std::uint16_t>(
        static_cast<std::uint16_t>(schedule_->form ^ signature_hash >> 48), 1);
  }
  if (can_advance()) post_addresses();
}

bool MappedRun::locate(const Opening& opening, OpenRange& range) const {
  if (opening.block.size == 0) return true;
  const Operands& operands = *frame_.operands;
  const BlockViews& blocks = opening.block.space == Space::input ? operands.input : operands.output;
  if (!blocks.each.empty() || !blocks.first.is_contiguous()) return false;
  // `opening` describes the last fragment.
  range.size = (schedule_->fragments - 1) * schedule_->fragment_size + opening.block.size;
  range.stride = opening.is_by_rank ? blocks.first.size : Bytes{};
  const View all = blocks.part(opening.block.block, opening.block.offset,
                               range.stride * (site_->bank.size() - 1) + range.size);
  const std::optional<FileOffset> offset = site_->ranges.offset_of({all.base, all.size});
  range.offset = offset.value_or(0);
  return offset.has_value();
}

void MappedRun::advance() {
  if (stage_ == Stage::queued) post_addresses();
  if (stage_ == Stage::exchanging) compare_addresses();
  if (stage_ == Stage::working) work();
  if (stage_ == Stage::leaving) leave();
}

void MappedRun::post_addresses() {
  try {
    if (schedule_ != nullptr) frame_.scratch = site_->scratch.reserve(scratch_for(*schedule_));
  } catch (const std::bad_alloc&) {
    schedule_ = nullptr;
  }
  if (schedule_ == nullptr) {
    exchange_->refuse(call_);
    return end(Stage::refused);
  }
  exchange_->propose(call_, form_, opened_);
  site_->bank.announce();
  stage_ = Stage::exchanging;
}

void MappedRun::compare_addresses() {
  for (; member_ < site_->bank.size(); ++member_) {
    if (!await(exchange_->notice_of(member_, call_))) return;
    if (!exchange_->agrees(member_, call_, form_)) return end(Stage::refused);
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
  const SequenceNumber sequence_number = site_->progress + fragment_ + 1;
  while (step_ < steps.size()) {
    const Step& step = steps[step_++];
    if (is_recording()) events_.begin_step(step, fragment_);
    if (step.action == Action::signal) {
      publish(sequence_number);
    } else if (step.action == Action::wait) {
      if (!await({&exchange_->progress_of(step.peer), sequence_number})) return false;
    } else {
      perform(step);
    }
  }
  return true;
}

void MappedRun::perform(const Step& step) try { site_->peers.perform(step, frame_); } catch (...) {
  if (!error_) error_ = std::current_exception();
}

// Any member may still be at work in this rank's buffers.
void MappedRun::leave() {
  for (; member_ < site_->bank.size(); ++member_) {
    if (!await({&exchange_->progress_of(member_), site_->progress})) return;
  }
  ++site_->runs;
  site_->scratch.trim();
  end(Stage::served);
}

void MappedRun::publish(SequenceNumber progress) const {
  exchange_->progress_of(site_->bank.self()).store(progress, std::memory_order_release);
  site_->bank.announce();
}

void MappedRun::end(Stage outcome) {
  stage_ = outcome;
  exchange_->end(call_);
  site_->bank.announce();
}

}  // namespace weft::impl

#include "coll/mapped_run.hpp"

#include <algorithm>

#include "plan/select/selection.hpp"
#include "trace/counters.hpp"

namespace weft::impl {
namespace {

Ref<Schedule> flat_schedule(const Bank& bank, const Algorithm& algorithm, std::string_view name) {
  const TeamInfo ranks{.size = bank.size(), .self = bank.self(), .has_bank = true};
  const Call call{.kind = algorithm.kind, .block_size = Bytes{sizeof(BufferPlaces)}};
  auto schedule = make_ref<Schedule>();
  schedule->algorithm = name;
  schedule->fragments = 1;
  schedule->slot_bytes = schedule->fragment_size = call.block_size;
  schedule->last = make_schedule(call, ranks, {&algorithm, Cut{BankRing::short_slots}})->last;
  return schedule;
}

Ref<Schedule> up_to_first_wait(Ref<Schedule> schedule) {
  std::vector<Step>& steps = schedule->last.steps;
  steps.erase(std::ranges::find(steps, Action::wait, &Step::action), steps.end());
  return schedule;
}

}  // namespace

MappedSite::MappedSite(const Node& node, Bank& own_bank)
    : bank{own_bank},
      exchange{flat_schedule(bank, flat_bank_allgather, "address exchange")},
      refusal{up_to_first_wait(flat_schedule(bank, flat_bank_allgather, "address exchange"))},
      barrier{flat_schedule(bank, flat_bank_barrier, "closing barrier")},
      peers{node, bank.size()} {}

bool MappedSite::touches_pool(const Operands& operands) {
  const auto is_in_pool = [&](const View& view) { return ranges.find({view.base, 1}) != nullptr; };
  return is_in_pool(operands.input.first) || is_in_pool(operands.output.first);
}

// The other ranks hear at once, even if the rest of the run is left to the engine.
MappedRun::MappedRun(const Schedule* mapped, const Operands& operands, MappedSite& site,
                     SignatureHash signature_hash)
    : mapped_{mapped},
      operands_{operands},
      site_{site},
      signature_hash_{signature_hash},
      call_{site.calls++} {
  site.bank.hold();
  site.bank.use();
  if (mapped_ != nullptr && locate(0) && locate(1)) own_places_.form = mapped_->form;
  if (can_advance()) advance_stage();
}

bool MappedRun::locate(std::size_t side) {
  const SharedBlock& shared = mapped_->last.opened[side];
  if (shared.block.size == 0) return true;
  const BlockViews& blocks =
      shared.block.space == Space::input ? operands_.input : operands_.output;
  if (!blocks.each.empty() || !blocks.first.is_contiguous()) return false;
  // `shared` describes the last fragment.
  const std::size_t size = (mapped_->fragments - 1) * mapped_->fragment_size + shared.block.size;
  const std::size_t stride = shared.is_by_rank ? blocks.first.size : Bytes{};
  const View all =
      blocks.part(shared.block.block, shared.block.offset, stride * (site_.bank.size() - 1) + size);
  const std::optional<FileOffset> offset = site_.ranges.offset_of({all.base, all.size});
  own_places_.extents[side] = {offset.value_or(0), size};
  own_places_.is_by_rank[side] = shared.is_by_rank;
  if (shared.is_by_rank) own_places_.stride = stride;
  return offset.has_value();
}

// Says whether the stage is over.
bool MappedRun::run_driver() try {
  return driver_->advance();  // NOLINT(bugprone-unchecked-optional-access): a stage has begun
} catch (...) {
  error_ = std::current_exception();
  return true;
}

void MappedRun::advance_stage() {
  if (!driver_) begin_exchange();
  const bool reaches_out = stage_ == Stage::working;
  is_locked_out_ = reaches_out && !site_.bank.try_to_reach_out();
  const bool is_stage_over = !is_locked_out_ && run_driver();
  if (reaches_out) site_.bank.stop_reaching_out();
  if (!is_stage_over) return;
  if (stage_ == Stage::working) return begin(Stage::leaving, *site_.barrier, operands_);
  if (stage_ == Stage::leaving) return end(Stage::served);
  if (!site_.peers.try_bind(own_places_.form, site_.bank.self())) return end(Stage::refused);
  begin(Stage::working, *mapped_, operands_);
}

void MappedRun::begin_exchange() {
  try {
    if (own_places_.form != 0) site_.scratch.reserve(scratch_for(*mapped_));
  } catch (const std::bad_alloc&) {
    own_places_.form = 0;
  }
  exchanged_ = {.input = {View::of(&own_places_, sizeof own_places_)},
                .output = {site_.peers.first_places()}};
  begin(Stage::exchanging, own_places_.form != 0 ? *site_.exchange : *site_.refusal, exchanged_);
}

void MappedRun::begin(Stage stage, const Schedule& schedule, const Operands& operands) {
  stage_ = stage;
  BankShare share{site_.bank, site_.bank.mapped_ring(), schedule.fragments, signature_hash_};
  if (stage == Stage::working) share.peers = &site_.peers;
  driver_.emplace(SizedSchedule{schedule}, operands, site_.scratch.reserve(0), share);
}

void MappedRun::end(Stage outcome) {
  stage_ = outcome;
  if (has_served()) tally(Total::mapped_collectives);
  site_.scratch.trim();
  site_.bank.let_go();
  site_.ended_calls.store(call_ + 1, std::memory_order_release);
  site_.bank.announce();
}

}  // namespace weft::impl

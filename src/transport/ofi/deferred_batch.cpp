#include "transport/ofi/fabric_card.hpp"

namespace weft::impl {

void DeferredBatch::prepare(const Chain& chain, const Group& group) {
  slots_.reserve(chain.slots() + delivery_slots);
  counters_.reserve(chain.totals.size() + delivery_counters);
  for (const Deferred& operation : chain.operations) {
    if (operation.work == Work::receive || operation.work == Work::send) {
      card_.address_of(group[operation.step.peer]);
    }
  }
}

void DeferredBatch::begin(const Chain& chain, const Binding& binding) {
  card_.require_open();
  prepare(chain, *binding.group);  // no slot may move once it is filled
  chain_ = &chain;
  binding_ = binding;
  end_ = chain.end;
  try {
    const std::size_t count =
        chain.totals.size() + (binding.delivery.empty() ? 0 : delivery_counters);
    for (CounterIndex index = 0; index < count; ++index) {
      counters_.push_back(card_.take_counter(total_of(index)));
    }
  } catch (...) {
    for (CardCounter& unused : counters_) card_.give_back(std::move(unused), 0);
    counters_.clear();
    throw;
  }
  for (const Deferred& operation : chain.operations) add(operation);
  if (!binding.delivery.empty()) add_delivery();
  card_.running_.push_back(*this);
}

std::uint32_t DeferredBatch::total_of(CounterIndex counter) const {
  return counter < chain_->totals.size() ? chain_->totals[counter] : delivery_slots;
}

DeferredBatch::Slot& DeferredBatch::add_slot(Trigger trigger, CounterIndex counter) {
  Slot& slot = slots_.emplace_back();
  const CardCounter& awaited = counters_[trigger.counter];
  slot.trigger = trigger;
  slot.work.threshold = trigger.threshold == 0 ? 0 : awaited.base + trigger.threshold;
  slot.work.triggering_cntr = awaited.counter.get();
  slot.work.completion_cntr = counters_[counter].counter.get();
  return slot;
}

void DeferredBatch::add(const Deferred& operation) {
  if (binding_.is_host_step(operation)) return;
  Slot& slot = add_slot(operation.trigger, operation.counter);
  const Step& step = operation.step;
  if (operation.work == Work::write) return fill_write(slot, &step);
  if (operation.work == Work::relay) return fill_write(slot, nullptr);
  if (operation.work == Work::atomic) return fill_atomic(slot, operation);
  if (operation.work == Work::add) {
    slot.add = {.cntr = std::exchange(slot.work.completion_cntr, nullptr), .value = 1};
    slot.work.op_type = FI_OP_CNTR_ADD;
    slot.work.op.cntr = &slot.add;
    return;
  }
  const Slice& data = operation.work == Work::send ? step.first : step.target;
  fill_message(slot, {operation.work, data.size == 0 ? CardAddress{} : binding_.address_of(data),
                      data.size, (*binding_.group)[step.peer], step.index});
}

// A message to this very rank can land in memory that is not registered, as a write cannot.
void DeferredBatch::add_delivery() {
  const auto counter = static_cast<CounterIndex>(chain_->totals.size());
  const std::span<std::byte> to = binding_.delivery;
  const CardAddress from = binding_.address_of({Space::output});
  fill_message(add_slot({}, counter), {Work::receive, {to.data()}, to.size(), card_.self_, 0});
  fill_message(add_slot(chain_->end, counter), {Work::send, from, to.size(), card_.self_, 0});
  end_ = {counter, total_of(counter)};
}

// The low 48 bits name the message. Where the provider has more bits, they keep apart ranks whose
// collectives do not match, and senders that the provider does not know yet.
std::uint64_t DeferredBatch::tag_for(Process sender, std::uint16_t index) const {
  std::uint64_t tag = 0;
  const auto append = [&](std::uint64_t field, std::uint64_t values) {
    tag = tag * values + field % values;
  };
  append(static_cast<std::uint64_t>(sender) ^ binding_.signature_hash >> 48, 1 << 16);
  append(binding_.communicator, Binding::most_communicators);
  append(binding_.is_persistent ? 1 : 0, 2);
  append(binding_.call, 1 << 20);
  append(binding_.fragment, Binding::most_fragments_in_flight);
  append(index, Chain::most_messages);
  return tag & card_.tag_mask_;
}

void DeferredBatch::fill_message(Slot& slot, const Message& message) {
  const bool is_send = message.work == Work::send;
  const bool is_own = message.peer == card_.self_;
  slot.bytes = {message.data.local, message.size};
  slot.descriptor = message.data.descriptor;
  slot.message = {
      .ep = is_own && is_send ? card_.local_transmitter() : card_.endpoint_.transmitter(),
      .msg = {.msg_iov = &slot.bytes,
              .desc = &slot.descriptor,
              .iov_count = 1,
              .addr = is_own && !is_send ? card_.local_address_ : card_.address_of(message.peer),
              .tag = tag_for(is_send ? card_.self_ : message.peer, message.index),
              .context = &slot.work.context}};
  slot.work.op_type = is_send ? FI_OP_TSEND : FI_OP_TRECV;
  slot.work.op.tagged = &slot.message;
}

void DeferredBatch::fill_write(Slot& slot, const Step* step) {
  slot.bytes = {};  // the provider reads the first entry even of an empty list
  slot.write = {.ep = card_.local_transmitter(),
                .msg = {.msg_iov = &slot.bytes,
                        .addr = card_.address_of(card_.self_),
                        .context = &slot.work.context}};
  slot.work.op_type = FI_OP_WRITE;
  slot.work.op.rma = &slot.write;
  if (step == nullptr) return;
  const CardAddress source = binding_.address_of(step->first);
  const RemoteMemory target = binding_.address_of(step->target).remote;
  slot.bytes = {source.local, step->target.size};
  slot.descriptor = source.descriptor;
  slot.remote_bytes = {target.address, step->target.size, target.key};
  slot.write.msg.desc = &slot.descriptor;
  slot.write.msg.rma_iov = &slot.remote_bytes;
  slot.write.msg.iov_count = slot.write.msg.rma_iov_count = 1;
  slot.write.flags = FI_DELIVERY_COMPLETE;
}

void DeferredBatch::fill_atomic(Slot& slot, const Deferred& operation) {
  const CardAddress source = binding_.address_of(operation.operand());
  const RemoteMemory target = binding_.address_of(operation.step.target).remote;
  const std::size_t count = operation.step.target.size / binding_.atomic.size;
  slot.elements = {source.local, count};
  slot.descriptor = source.descriptor;
  slot.remote_elements = {target.address, count, target.key};
  slot.atomic = {.ep = card_.local_transmitter(),
                 .msg = {.msg_iov = &slot.elements,
                         .desc = &slot.descriptor,
                         .iov_count = 1,
                         .addr = card_.address_of(card_.self_),
                         .rma_iov = &slot.remote_elements,
                         .rma_iov_count = 1,
                         .datatype = static_cast<fi_datatype>(binding_.atomic.type),
                         .op = static_cast<fi_op>(binding_.atomic.operation),
                         .context = &slot.work.context},
                 .flags = FI_DELIVERY_COMPLETE};
  slot.work.op_type = FI_OP_ATOMIC;
  slot.work.op.atomic = &slot.atomic;
}

// An operation that must wait holds one of the card's slots. Without a slot it is queued only when
// its trigger has fired, and later operations go ahead, since a peer may need them first.
bool DeferredBatch::try_queue() {
  for (Slot& slot : slots_) {
    if (slot.is_queued) continue;
    card_.require_open();
    const bool must_wait = slot.trigger.threshold != 0 && !has_fired(slot.trigger);
    if (must_wait && card_.slots_held_ == card_.room_.slots) continue;
    const int result = ::fi_control(&card_.domain_.get()->fid, FI_QUEUE_WORK, &slot.work);
    if (result == -FI_EAGAIN || result == -FI_ENOSPC) return false;
    if (result < 0) card_.fail_with(-result);
    slot.is_queued = true;
    ++queued_;
    if (must_wait) {
      ++slots_held_;
      ++card_.slots_held_;
    }
  }
  return queued_ == slots_.size();
}

void DeferredBatch::count(CounterIndex counter) {
  card_.require_open();
  if (const int result = ::fi_cntr_add(counters_[counter].counter.get(), 1); result < 0) {
    card_.fail_with(-result);
  }
}

bool DeferredBatch::has_ended() {
  if (queued_ < slots_.size() || !has_fired(end_)) return false;
  card_.check();
  check_counters();
  return true;
}

void DeferredBatch::end() noexcept {
  if (!is_linked()) return;
  card_.running_.erase(card_.running_.iterator_to(*this));
  for (CounterIndex index = 0; index < counters_.size(); ++index) {
    card_.ended_ += total_of(index);
    card_.give_back(std::move(counters_[index]), total_of(index));
  }
  counters_.clear();
  slots_.clear();
  queued_ = 0;
  card_.slots_held_ -= std::exchange(slots_held_, 0);
}

void DeferredBatch::check_counters() {
  for (const CardCounter& each : counters_) {
    if (::fi_cntr_readerr(each.counter.get()) != 0) card_.fail_with(FI_EIO);
  }
}

void DeferredBatch::wake() {
  for (const CardCounter& each : counters_) ::fi_cntr_add(each.counter.get(), 0);
}

Card::Activity DeferredBatch::activity() const {
  std::vector<std::uint64_t> fired(counters_.size());
  for (const Deferred& operation : chain_->operations) {
    // A long message may be on its way well after its send has ended.
    const bool awaits_others =
        binding_.is_host_step(operation) ||
        (operation.work == Work::receive && operation.step.target.size <= 64 << 10);
    if (!awaits_others && has_fired(operation.trigger)) ++fired[operation.counter];
  }
  if (!binding_.delivery.empty() && has_fired(chain_->end)) fired.back() = delivery_slots;
  Card::Activity found;
  for (std::size_t index = 0; index < counters_.size(); ++index) {
    const std::uint64_t value = counters_[index].value();
    found.is_quiet &= value >= fired[index];
    found.ended += value;
  }
  return found;
}

}  // namespace weft::impl

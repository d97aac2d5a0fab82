#include "zero_copy/outbox.hpp"

#include "zero_copy/dispatcher.hpp"
#include "zero_copy/home.hpp"

namespace weft::impl::lending {
namespace {

constexpr std::size_t full_batch = 16 << 10;

}  // namespace

void Batch::add(const detail::Invocation& invocation, Request* request) {
  const std::span arguments = invocation.arguments;
  const BatchEntry entry{invocation.type, static_cast<std::uint32_t>(arguments.size()),
                         request != nullptr ? 1U : 0U};
  const std::size_t start = size();
  rts_.arguments.resize(start + sizeof entry + padded(arguments.size()));
  std::byte* const place = rts_.arguments.data() + start;
  std::memcpy(place, &entry, sizeof entry);
  std::ranges::copy(arguments, place + sizeof entry);
  if (request != nullptr) awaited_.push_back({messages_, request, invocation.sink});
  ++messages_;
}

void Batch::send(Process to, const Dispatcher& dispatcher) {
  rts_.head = {.origin = dispatcher.ranks().rank(),
               .kind = RendezvousRequest::Kind::batch,
               .argument_bytes = static_cast<std::uint32_t>(size())};
  rts_.send(to, dispatcher.key(), *this);
}

void Batch::clear() {
  if (rts_.arguments.capacity() > 4 * full_batch) rts_ = {};
  rts_.arguments.clear();
  awaited_.clear();
  messages_ = 0;
  ended_ = 0;
}

void Batch::on_ack(const Ack& ack) {
  const bool has_next = ended_ < awaited_.size();
  if (ack.index == Ack::whole_request) {
    if (messages_ != awaited_.size()) outbox_->dispatcher_.note_detached_failure(ack.error);
    while (ended_ < awaited_.size()) end_next(ack);
  } else if (has_next && awaited_[ended_].index == ack.index) {
    end_next(ack);
  } else if (ack.error) {
    outbox_->dispatcher_.note_detached_failure(ack.error);
  }
  if (ack.is_final) outbox_->on_handled(*this);
}

void Batch::end_next(const Ack& ack) {
  const auto& [index, request, sink] = awaited_[ended_++];
  if (sink.object && !ack.error) sink.take(sink.object.get(), ack.result);
  end_request(*request, ack.error);
}

Request* Outbox::add(const detail::Invocation& invocation, bool is_detached) {
  if (waiting_ == nullptr) {
    waiting_ = &dispatcher_.batches().take();
    waiting_->open(*this);
  }
  Request* const request =
      is_detached ? nullptr
                  : &begin_request({.source = invocation.target}, Request::Kind::active_message);
  const std::size_t before = waiting_->weight();
  waiting_->add(invocation, request);
  dispatcher_.add_to_backlog(waiting_->weight() - before);
  if (in_flight_ == 0 || waiting_->size() >= full_batch) flush();
  return request;
}

void Outbox::flush() {
  if (waiting_ == nullptr) return;
  waiting_->send(target_, dispatcher_);
  waiting_ = nullptr;
  ++in_flight_;
}

void Outbox::on_handled(Batch& batch) {
  dispatcher_.take_from_backlog(batch.weight());
  batch.clear();
  dispatcher_.batches().give_back(batch);
  if (--in_flight_ == 0) flush();
}

}  // namespace weft::impl::lending

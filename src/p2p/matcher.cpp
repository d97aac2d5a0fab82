#include "p2p/matcher.hpp"

namespace weft::impl {
namespace {

UnexpectedMessage* unexpected_of(Filed* entry) {
  return entry == nullptr ? nullptr : static_cast<UnexpectedMessage::Filing*>(entry)->message;
}

Envelope key_of_send(Process from, RequestId sender, bool awaits_cts) {
  return {awaits_cts ? 1U : 0U, Rank{from}, sender};
}

}  // namespace

Envelope Matcher::key_in(std::size_t shape, Envelope message) {
  if ((shape & open_source) != 0) message.source = any_source;
  if ((shape & open_tag) != 0) message.tag = Envelope::open_tag;
  return message;
}

Request* Matcher::earliest_with_wildcards(const Envelope& message, Request* earliest) {
  for (std::size_t shape = exact + 1; shape < receive_shapes; ++shape) {
    if (posted_[shape].empty()) continue;
    auto* const found = static_cast<Request*>(posted_[shape].find(key_in(shape, message)));
    if (found != nullptr && (earliest == nullptr || found->posted_at < earliest->posted_at)) {
      earliest = found;
    }
  }
  return earliest;
}

void Matcher::file(UnexpectedMessage& message, std::size_t shape) {
  UnexpectedMessage::Filing& filing = message.filings[shape];
  filing.key = shape == by_send
                   ? key_of_send(message.from, message.rts.sender, message.awaits_cts())
                   : key_in(shape, message.envelope);
  filing.message = &message;
  unexpected_by_shape_[shape].insert(filing);
}

void Matcher::add(UnexpectedMessage& message) {
  ++entries_;
  unexpected_.push_back(message);
  for (std::size_t shape = 0; shape <= by_send; ++shape) {
    if (!unexpected_by_shape_[shape].empty()) file(message, shape);
  }
}

void Matcher::remove(UnexpectedMessage& message) {
  --entries_;
  message.unlink();
  for (std::size_t shape = 0; shape <= by_send; ++shape) {
    if (!unexpected_by_shape_[shape].empty())
      unexpected_by_shape_[shape].erase(message.filings[shape]);
  }
}

EnvelopeTable& Matcher::unexpected_by(std::size_t shape) {
  if (unexpected_by_shape_[shape].empty()) {
    for (UnexpectedMessage& message : unexpected_) file(message, shape);
  }
  return unexpected_by_shape_[shape];
}

UnexpectedMessage* Matcher::look_up_unexpected(const Envelope& key) {
  const std::size_t shape = shape_of(key);
  // Messages received in the order that they came need no table at all.
  if (key_in(shape, unexpected_.front().envelope) == key) return &unexpected_.front();
  return unexpected_of(unexpected_by(shape).find(key));
}

// A message whose payload has been taken in since it was filed no longer awaits a CTS.
UnexpectedMessage* Matcher::find_by_send(Process from, RequestId sender) {
  return unexpected_of(unexpected_by(by_send).find_if(
      key_of_send(from, sender, true),
      [](Filed& entry) { return unexpected_of(&entry)->awaits_cts(); }));
}

}  // namespace weft::impl

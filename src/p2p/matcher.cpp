#include "p2p/matcher.hpp"

namespace weft::impl {
namespace {

UnexpectedMessage* unexpected_of(Filed* entry) {
  return entry == nullptr ? nullptr : static_cast<UnexpectedMessage::Filing*>(entry)->message;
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
  filing.key = key_in(shape, message.envelope);
  filing.message = &message;
  unexpected_by_shape_[shape].insert(filing);
}

void Matcher::add(UnexpectedMessage& message) {
  unexpected_.push_back(message);
  for (std::size_t shape = 0; shape < receive_shapes; ++shape) {
    if (!unexpected_by_shape_[shape].empty()) file(message, shape);
  }
}

void Matcher::remove(UnexpectedMessage& message) {
  message.unlink();
  for (std::size_t shape = 0; shape < receive_shapes; ++shape) {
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

UnexpectedMessage* Matcher::find_rts(const Envelope& envelope, Process from, RequestId sender) {
  return unexpected_of(unexpected_by(exact).find_if(envelope, [&](Filed& entry) {
    const UnexpectedMessage& message = *unexpected_of(&entry);
    return message.is_rts && message.from == from && message.rts.sender == sender;
  }));
}

}  // namespace weft::impl

#include "message/matcher.hpp"

namespace weft::impl {
namespace {

Arrival* arrival_of(Filed* entry) {
  return entry == nullptr ? nullptr : static_cast<Arrival::Filing*>(entry)->arrival;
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

void Matcher::file(Arrival& arrival, std::size_t shape) {
  Arrival::Filing& filing = arrival.filings[shape];
  filing.key = key_in(shape, arrival.envelope);
  filing.arrival = &arrival;
  arrived_[shape].insert(filing);
}

void Matcher::add(Arrival& arrival) {
  arrivals_.push_back(arrival);
  for (std::size_t shape = 0; shape < receive_shapes; ++shape) {
    if (!arrived_[shape].empty()) file(arrival, shape);
  }
}

void Matcher::remove(Arrival& arrival) {
  arrival.unlink();
  for (std::size_t shape = 0; shape < receive_shapes; ++shape) {
    if (!arrived_[shape].empty()) arrived_[shape].erase(arrival.filings[shape]);
  }
}

EnvelopeTable& Matcher::arrivals_by(std::size_t shape) {
  if (arrived_[shape].empty()) {
    for (Arrival& arrival : arrivals_) file(arrival, shape);
  }
  return arrived_[shape];
}

Arrival* Matcher::look_up_arrival(const Envelope& key) {
  const std::size_t shape = shape_of(key);
  // Messages received in the order that they came need no table at all.
  if (key_in(shape, arrivals_.front().envelope) == key) return &arrivals_.front();
  return arrival_of(arrivals_by(shape).find(key));
}

Arrival* Matcher::find_offer(const Envelope& envelope, Process from, RequestId sender) {
  return arrival_of(arrivals_by(exact).find_if(envelope, [&](Filed& entry) {
    const Arrival& arrival = *arrival_of(&entry);
    return arrival.is_offer && arrival.from == from && arrival.offer.sender == sender;
  }));
}

}  // namespace weft::impl

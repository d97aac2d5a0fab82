#include "remote/courier.hpp"

#include <algorithm>
#include <span>

namespace weft::impl::remote {

bool Courier::flush(Queue<Parcel>& gone) {
  bool moved = false;
  while (!parcels_.empty()) {
    fill_batch();
    const std::size_t count = link_.post_some(batch_);
    if (count == 0) break;
    for (const Packet& packet : std::span{batch_}.first(count)) note_posted(packet, gone);
    moved = true;
  }
  while (!leaving_.empty() && link_.has_left(leaving_.front().mark)) {
    gone.push(leaving_.pop().parcel);
    moved = true;
  }
  return moved;
}

void Courier::fill_batch() {
  batch_.clear();
  std::size_t bytes = 0;
  const auto has_room = [&] { return batch_.size() < limits_.batch && bytes < limits_.payload; };
  for (std::size_t index = 0; index < parcels_.size() && has_room(); ++index) {
    const Parcel& parcel = parcels_[index];
    if (index != 0 || !has_begun_) {
      batch_.push_back({parcel.header, View::of(&parcel.body, parcel.header.size)});
    }
    for (std::size_t done = index == 0 ? posted_ : 0; done < parcel.data.size && has_room();) {
      Header header = header_of(Verb::data, ticket_in(parcel.header));
      header.size = static_cast<std::uint32_t>(std::min(limits_.payload, parcel.data.size - done));
      batch_.push_back({header, parcel.data.part(done, header.size)});
      done += header.size;
      bytes += header.size;
    }
  }
}

void Courier::note_posted(const Packet& packet, Queue<Parcel>& gone) {
  if (std::exchange(has_begun_, true)) posted_ += packet.header.size;
  if (posted_ != parcels_.front().data.size) return;
  has_begun_ = false;
  const bool is_long = std::exchange(posted_, 0) > limits_.instant;
  // A short one may be stuck behind a long one.
  if (is_long || !leaving_.empty()) {
    leaving_.push({parcels_.pop(), link_.mark()});
  } else {
    gone.push(parcels_.pop());
  }
}

void Courier::give_up(Queue<Parcel>& dropped) {
  while (!leaving_.empty()) dropped.push(leaving_.pop().parcel);
  while (!parcels_.empty()) dropped.push(parcels_.pop());
}

std::vector<Ticket> Courier::recall(const Entry& entry) {
  std::vector<Ticket> keys;
  for (std::size_t index = 0; index < parcels_.size(); ++index) {
    Parcel& parcel = parcels_[index];
    const Verb verb = verb_in(parcel.header);
    if (parcel.entry != &entry || (verb != Verb::contents && verb != Verb::key)) continue;
    if (verb == Verb::key) keys.push_back(ticket_in(parcel.header));
    parcel.header = verdict_for(ticket_in(parcel.header), Verdict::unknown);
    parcel.data = {};
    if (index != 0) continue;
    has_begun_ = false;
    posted_ = 0;
  }
  return keys;
}

}  // namespace weft::impl::remote

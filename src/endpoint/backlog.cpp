#include "endpoint/backlog.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace weft::impl {
namespace {

/// The packet of a send that starts at `offset`.
Packet packet_at(const PendingSend& send, std::size_t offset) {
  if (send.packet_size == 0) {
    return {send.header, send.borrowed.size != 0 ? send.borrowed
                                                 : View::of(send.copied.data(), send.header.size)};
  }
  const std::size_t size = std::min(send.packet_size, send.borrowed.size - offset);
  Header header = header_of(send.header.kind, id_in(send.header), value_in(send.header) + offset);
  header.size = static_cast<std::uint32_t>(size);
  return {header, send.borrowed.part(offset, size)};
}

}  // namespace

void PendingSend::assign(const Header& packet, const View& payload, Completion completion) {
  header = packet;
  header.size = static_cast<std::uint32_t>(payload.size);
  packet_size = posted = 0;
  done = completion;
  if (payload.size > longest_copy) {
    borrowed = payload;
  } else {
    borrowed = {};
    copy(View::of(copied.data(), payload.size), payload);
  }
}

PendingSend PendingSend::packet(const Header& header, const View& payload, Completion done) {
  PendingSend send;
  send.assign(header, payload, done);
  return send;
}

PendingSend PendingSend::stream(const Header& header, const View& data, std::size_t packet_size,
                                Completion done) {
  WEFT_ASSERT(data.size != 0 && packet_size != 0);
  return {.header = header, .borrowed = data, .packet_size = packet_size, .done = done};
}

Backlog::Number Backlog::add_bulk(const PendingSend& send) {
  lanes_[index_of(Lane::bulk)].push(send);
  return ++bulk_added_;
}

void Backlog::add_draining(const Connection& connection, Completion done) {
  draining_.push({connection.mark(), done});
}

void Backlog::replace(Number number, const Header& header) {
  WEFT_ASSERT(is_pending(number));
  PendingSend& send = lanes_[index_of(Lane::bulk)][number - bulk_posted() - 1];
  send.assign(header, {}, send.done);
}

bool Backlog::flush(Connection& connection, const Connection::Limits& limits,
                    std::vector<Packet>& batch) {
  bool moved = false;
  while (!lanes_[0].empty() || !lanes_[1].empty()) {
    const Lane lane = size_of(Lane::priority) != 0 ? Lane::priority : Lane::bulk;
    fill_batch(lane, limits, batch);
    const std::size_t count = connection.post_some(batch);
    if (count == 0) break;
    for (const Packet& packet : std::span{batch}.first(count)) {
      PendingSend& send = lanes_[index_of(lane)].front();
      send.posted += packet.header.size;
      if (send.posted >= send.borrowed.size) end_first(lane, connection, limits);
    }
    moved = true;
  }
  while (!draining_.empty() && connection.is_locally_complete(draining_.front().mark)) {
    draining_.pop().done(true);
    moved = true;
  }
  return moved;
}

void Backlog::fill_batch(Lane lane, const Connection::Limits& limits, std::vector<Packet>& batch) {
  Queue<PendingSend>& sends = lanes_[index_of(lane)];
  batch.clear();
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < sends.size(); ++index) {
    std::size_t offset = sends[index].posted;
    do {
      if (batch.size() == limits.batch || bytes >= limits.batch_bytes) return;
      batch.push_back(packet_at(sends[index], offset));
      offset += batch.back().header.size;
      bytes += batch.back().header.size;
    } while (offset < sends[index].borrowed.size);
  }
}

// A sender that went off to compute now could leave its receiver with half a message. In the bulk
// lane a short send may be stuck behind a long one too, and completions keep their order.
void Backlog::end_first(Lane lane, const Connection& connection, const Connection::Limits& limits) {
  const PendingSend send = lanes_[index_of(lane)].pop();
  if (!send.done) return;
  if (send.posted >= limits.inject_below || (lane == Lane::bulk && !draining_.empty())) {
    add_draining(connection, send.done);
  } else {
    send.done(true);
  }
}

void Backlog::fail() {
  while (!draining_.empty()) draining_.pop().done(false);
  for (Queue<PendingSend>& sends : lanes_) {
    while (!sends.empty()) sends.pop().done(false);
  }
}

}  // namespace weft::impl

#include "endpoint/endpoint.hpp"

#include <utility>

#include "endpoint/endpoint_table.hpp"

namespace weft::impl {
namespace {

// A longer stream is left to the next poll, which may be the engine's.
constexpr std::size_t streamed_in_call = 256 << 10;

struct ClearOnExit {
  ~ClearOnExit() { flag = false; }

  bool& flag;
};

}  // namespace

Sent Endpoint::send(Header header, const View& payload, Completion done) {
  header.size = static_cast<std::uint32_t>(payload.size);
  if (!try_post(header, payload)) {
    if (has_failed_) return Sent::at_once;
    backlog_.add_priority(header, payload, done);
    clear_channel_ = nullptr;
    mark_busy();
    // A long burst goes out as it grows, so that the receiver need not wait for its end.
    if (limits_.batch > 1 && backlog_.size_of(Lane::priority) == limits_.batch) flush();
    return Sent::later;
  }
  if (payload.size < limits_.inject_below ||
      connection_->is_locally_complete(connection_->mark())) {
    return Sent::at_once;
  }
  backlog_.add_draining(*connection_, done);
  mark_busy();
  return Sent::later;
}

void Endpoint::send_with_stream(const Header& header, const View& payload,
                                const PendingSend& stream) {
  const std::size_t size = stream.borrowed.size;
  const bool goes_now =
      !is_held_back(size) && backlog_.size_of(Lane::priority) == 0 && size < streamed_in_call;
  backlog_.add_priority(header, payload, {});
  backlog_.add_priority(stream);
  clear_channel_ = nullptr;
  has_failed_ ? backlog_.fail() : mark_busy();
  if (goes_now) push();
}

Backlog::Number Endpoint::add_bulk(const PendingSend& send) {
  const Backlog::Number number = backlog_.add_bulk(send);
  has_failed_ ? backlog_.fail() : mark_busy();
  return number;
}

void Endpoint::push() {
  if (!is_full_ && !has_failed_) flush();
}

bool Endpoint::try_connection(const Header& header, const View& payload) {
  if (is_held_back(payload.size) || backlog_.size_of(Lane::priority) != 0 || has_failed_)
    return false;
  if (is_in_node_) clear_channel_ = connection().channel();
  return connection().post(header, payload) == Posted::done;
}

// A send that is held back waits in the backlog. Its request stays incomplete until the next poll,
// so nothing is left behind by a sender that goes away.
bool Endpoint::is_held_back(std::size_t size) {
  return limits_.batch > 1 && size <= limits_.held_back && burst_.holds_back(table_.polls_);
}

void Endpoint::connect() {
  connection_ = table_.transport().connect(peer_);
  if (backlog_.is_empty() && !has_failed_) clear_channel_ = connection_->channel();
}

void Endpoint::find_incoming() {
  if (is_in_node_) incoming_ = table_.transport().channel_from(peer_);
}

void Endpoint::mark_busy() {
  if (!std::exchange(is_listed_as_busy_, true)) table_.busy_.push_back(this);
}

// A completion that sends gets here again. What it has added goes with this flush or the next.
bool Endpoint::flush() {
  if (backlog_.is_empty() || std::exchange(table_.is_flushing_, true)) return false;
  const ClearOnExit flushing{table_.is_flushing_};
  burst_.note_flush();
  const bool moved = backlog_.flush(connection(), limits_, table_.batch_);
  is_full_ = backlog_.size_of(Lane::priority) + backlog_.size_of(Lane::bulk) != 0;
  return moved;
}

void Endpoint::fail() {
  has_failed_ = true;
  clear_channel_ = nullptr;
  backlog_.fail();
  if (connection_) connection_->sever();
}

}  // namespace weft::impl

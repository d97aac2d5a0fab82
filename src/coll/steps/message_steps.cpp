#include "coll/steps/message_steps.hpp"

namespace weft::impl {

bool MessageSteps::perform(const Step& step, const Frame& frame, MessageOwner owner) {
  if (is_void(step, frame)) return true;
  const std::uint32_t detail = detail_of(step, frame);
  if (step.action == Action::recv) {
    receive(step.peer, detail, frame.view_of(step.target), owner);
    return false;
  }
  View data = frame.view_of(step.first);
  if (!spare_room_.empty() && step.first.space == Space::output) [[unlikely]] {
    data = data.part(0, data.size - spare_room_[step.first.block]);
  }
  const Process destination = (*address_->group)[step.peer];
  if (context_.p2p().try_send(destination, address_->envelope_of(address_->self, detail), data))
    return true;
  send(step.peer, detail, data, owner);
  return false;
}

// A block that is passed on must not take its spare room along, which would overwrite the next
// rank's.
void MessageSteps::on_ended(const Step& step, const Frame& frame, const Request& request) {
  const Slice& room = step.target;
  const std::span<const View> blocks = frame.operands->output.each;
  const std::size_t spare = request.data.size - request.status.bytes;
  if (room.space != Space::output || blocks.empty() || spare == 0) return;
  spare_room_.resize(blocks.size());
  spare_room_[room.block] = spare;
}

void MessageSteps::send(Rank to, std::uint32_t detail, const View& data, MessageOwner owner) {
  Request& request = new_request(Request::Kind::send, data, owner);
  request.key = address_->envelope_of(address_->self, detail);
  request.peer = (*address_->group)[to];
  context_.p2p().send(request);
}

void MessageSteps::receive(Rank from, std::uint32_t detail, const View& data, MessageOwner owner) {
  Request& request = new_request(Request::Kind::receive, data, owner);
  request.key = address_->envelope_of((*address_->group)[from], detail);
  context_.p2p().receive(request);
}

Request& MessageSteps::new_request(Request::Kind kind, const View& data, MessageOwner owner) {
  Request& request = context_.requests().take(kind, *address_->communicator);
  request.data = data;
  request.observer = &owner.observer;
  request.label = owner.label;
  return request;
}

}  // namespace weft::impl

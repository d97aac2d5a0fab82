#include "endpoint/message_layer.hpp"

#include "base/integers.hpp"

namespace weft::impl {

HandlerId new_handler_id() {
  static std::atomic<HandlerId> next = random_word();
  return next++;
}

void Message::reserve(std::size_t capacity) {
  if (capacity <= capacity_) return;
  auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity);
  std::copy_n(bytes_.get(), size_, larger.get());
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

void MessageLayer::GiveBack::operator()(Message* message) const {
  constexpr std::size_t worth_keeping = 64 << 10;
  message->size_ = 0;
  if (message->capacity_ > worth_keeping) *message = {};
  layer->messages_.give_back(*message);
}

MessageLayer::MessageLayer(EndpointTable& endpoints) : endpoints_{endpoints} {
  endpoints.set_stream_handler<&MessageLayer::on_packet>(*this, PacketKind::message);
  endpoints.add_listener(*this);
}

MessageLayer::Draft MessageLayer::new_message(HandlerId handler) {
  Draft message{&messages_.take(), {this}};
  message->append(handler);
  return message;
}

void MessageLayer::send(Process to, Draft message) {
  WEFT_ASSERT(message->size_ <= Message::longest);
  Endpoint& peer = endpoints_[to];
  if (!peer.has_failed()) peer.connection();  // it may throw, while nothing has changed
  const View bytes = View::of(message->bytes_.get(), message->size_);
  const Header header = header_of(PacketKind::message, static_cast<std::uint32_t>(bytes.size));
  if (peer.is_in_node() && !peer.has_backlog() && peer.try_send(header, bytes)) return;
  const auto label = reinterpret_cast<std::uintptr_t>(message.release());
  ++leaving_;
  peer.add_bulk(PendingSend::stream(header, bytes, peer.limits().payload,
                                    Completion::to<&MessageLayer::on_sent>(*this, label)));
  peer.push();
}

void MessageLayer::on_sent(std::uint64_t message, bool /*succeeded*/) {
  GiveBack{this}(reinterpret_cast<Message*>(message));
  --leaving_;
}

bool MessageLayer::Arrival::continues(const Header& header) const {
  const std::size_t whole = id_in(header);
  const std::size_t offset = message != nullptr ? message->size_ : 0;
  return (offset == 0 ? whole <= Message::longest : whole == length) &&
         value_in(header) == offset && header.size != 0 && header.size <= whole - offset;
}

bool MessageLayer::admits(Endpoint& from, const Header& header, Payload /*payload*/) {
  return from.state<Arrival>().continues(header);
}

View MessageLayer::place_for(Endpoint& from, const Header& header) {
  const auto& arrival = from.state<Arrival>();
  if (arrival.message == nullptr || !arrival.continues(header)) return {};
  return View::of(arrival.message->end(), header.size);
}

void MessageLayer::on_packet(Endpoint& from, const Header& header, Payload payload) {
  auto& arrival = from.state<Arrival>();
  if (arrival.message == nullptr) {
    arrival.message = &messages_.take();
    arrival.length = id_in(header);
  }
  Message& message = *arrival.message;
  message.reserve(arrival.length);
  store(View::of(message.end(), payload.size()), payload);
  message.size_ += payload.size();
  if (message.size_ != arrival.length) return;
  arrived_.push({from.peer(), std::exchange(arrival.message, nullptr)});
  endpoints_.defer(*this);
}

void MessageLayer::on_peer_failed(Process peer, const std::exception_ptr& /*error*/) {
  const Draft unfinished{std::exchange(endpoints_[peer].state<Arrival>().message, nullptr), {this}};
}

// One message at a time, so that a transfer which arrived before a message is reported before it.
void MessageLayer::run_deferred() {
  const auto [from, arrived] = arrived_.pop();
  if (!arrived_.empty()) endpoints_.defer(*this);
  const Draft message{arrived, {this}};
  MessageReader reader{{message->bytes_.get(), message->size_}};
  const auto* const id = reader.take<HandlerId>();
  const auto handler = id != nullptr ? handlers_.find(*id) : handlers_.end();
  if (handler != handlers_.end()) handler->second->on_message(from, reader);
}

}  // namespace weft::impl

#include "transport/ofi/tagged_port.hpp"

#include <rdma/fi_tagged.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.hpp"
#include "base/settings.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t most_drains = 16;
constexpr std::size_t most_acknowledgement_slots = 8;
// Each receive has a buffer, and providers search them one by one.
constexpr std::size_t most_posted_receives = 512;
// A quarter of the queue is for users' receives. The rest must hold the receives for frames, drains
// and acknowledgements.
constexpr std::size_t least_receive_queue = 128;

}  // namespace

std::optional<MatchLayout::Kind> wanted_layout() {
  // The setting lists auto, and then the kinds in their order.
  const auto index = static_cast<std::size_t>(settings().match_layout);
  return index == 0 ? std::nullopt : std::optional{MatchLayout::kinds.at(index - 1)};
}

MatchSupport match_support_of(const Device& device) {
  const fi_info& info = *device.info;
  // The format's leading zeros are the bits that the provider ignores.
  const std::uint64_t format = info.ep_attr->mem_tag_format;
  return {.bits = format != 0 ? static_cast<int>(std::bit_width(format)) : 64,
          .has_source_in_data = (info.caps & FI_DIRECTED_RECV) != 0 &&
                                info.domain_attr->cq_data_size >= sizeof(std::uint32_t)};
}

MatchLayout fit_layout(Device& device, std::optional<MatchLayout::Kind> wanted,
                       std::uint64_t job_key) {
  const Device directed = with_directed_receives(device).value_or(device);
  const MatchLayout layout = MatchLayout::choose(wanted, match_support_of(directed), job_key);
  if (layout.has_source_in_data()) device = directed;
  return layout;
}

void agree_on_layout(Launcher& launcher, const MatchLayout& layout) {
  std::string own = layout.describe();
  if (const std::string first = launcher.broadcast("layout", [&] { return own; }); first != own) {
    fail(Errc::setting,
         "the layout of match bits is {} on rank 0 but {} on rank {}, and must be the same on all",
         first, own, launcher.self());
  }
  if (launcher.size() > layout.ranks()) {
    fail(Errc::setting, "the job has {} ranks, and the layout {} can name only {}", launcher.size(),
         own, layout.ranks());
  }
}

Posted TaggedConnection::post(const Header& header, const View& payload) {
  const std::optional<MatchProtocol> protocol = tagged_.protocol_for(header);
  if (!protocol) return FabricConnection::post(header, payload);
  return post_message(*protocol, {header, payload}) ? Posted::done : Posted::retry;
}

std::size_t TaggedConnection::post_some(std::span<const Packet> packets) {
  const auto is_users = [&](const Packet& packet) {
    return tagged_.protocol_for(packet.header).has_value();
  };
  const Packet& first = packets.front();
  if (is_users(first)) {
    const auto is_sent = [&](const Packet& packet) {
      const std::optional<MatchProtocol> protocol = tagged_.protocol_for(packet.header);
      return protocol && post_message(*protocol, packet);
    };
    return std::ranges::find_if_not(packets, is_sent) - packets.begin();
  }
  // No window bounds acknowledgements, so a burst of them shares frames and does not pile up.
  if (packets.size() == 1 && tagged_.is_acknowledgement(first.header)) {
    return acknowledge(first.header.envelope.context_id, first.payload) ? 1 : 0;
  }
  return FabricConnection::post_some({packets.begin(), std::ranges::find_if(packets, is_users)});
}

bool TaggedConnection::post_message(MatchProtocol protocol, const Packet& packet) {
  const bool is_sent =
      window_.ask() &&
      transmit(tagged_.layout().pack(packet.header.envelope, protocol), 0, packet.payload);
  if (is_sent) window_.count_sent(protocol == MatchProtocol::cancellation);
  follow_window();
  return is_sent;
}

bool TaggedConnection::transmit(const MatchBits& bits, std::uint32_t acknowledged,
                                const View& payload) {
  const TaggedHead head{head_.job_key, head_.source, acknowledged};
  return resolve() && note_outcome(port_.outbox.send_tagged(*this, bits, head, payload));
}

bool TaggedConnection::acknowledge(std::uint32_t send, const View& payload) {
  return transmit(tagged_.layout().pack({}, MatchProtocol::acknowledgement), send, payload);
}

std::optional<fi_addr_t> TaggedConnection::find_address() {
  return resolve() ? std::optional{address} : std::nullopt;
}

void TaggedConnection::count_taken(MatchProtocol protocol) {
  window_.count_taken(protocol == MatchProtocol::cancellation);
  follow_window();
}

void TaggedConnection::accept(const MatchWindow::Notice& notice) {
  window_.accept(notice);
  follow_window();
}

void TaggedConnection::follow_window() {
  if (!is_listed_ && tend()) tagged_.enlist(*this);
}

bool TaggedConnection::tend() {
  if (window_.is_notice_due() &&
      acknowledge(TaggedHead::notice, View::of(&window_.notice(), sizeof(MatchWindow::Notice)))) {
    window_.count_notice();
  }
  is_listed_ = window_.is_notice_due() || window_.needs_draining();
  return is_listed_;
}

TaggedPort::TaggedPort(FabricPort& port, OfiEndpoint& endpoint, Inbox& inbox,
                       const MatchLayout& layout, std::size_t frame_size)
    : port_{port},
      endpoint_{endpoint},
      inbox_{inbox},
      layout_{layout},
      frame_size_{frame_size},
      room_{std::min(port.domain.info().rx_attr->size / 4, most_posted_receives)} {
  if (const std::size_t size = port.domain.info().rx_attr->size; size < least_receive_queue) {
    fail(Errc::setting, "WEFT_MATCHING=provider needs room for {} receives, and {} has it for {}",
         least_receive_queue, describe(port.domain.device()), size);
  }
}

void TaggedPort::attach(MatchSink& sink, const MatchedKinds& kinds) {
  sink_ = &sink;
  kinds_ = kinds;
}

std::optional<MatchProtocol> TaggedPort::protocol_for(const Header& header) const {
  if (header.envelope.traffic() != Traffic::user) return {};
  if (header.kind == kinds_.eager) return MatchProtocol::eager;
  if (header.kind == kinds_.synchronous) return MatchProtocol::synchronous;
  if (header.kind == kinds_.cancellation) return MatchProtocol::cancellation;
  return {};
}

bool TaggedPort::post(const Envelope& key, std::optional<Process> sender, std::uint32_t label) {
  std::optional<fi_addr_t> from = FI_ADDR_UNSPEC;
  if (sender && layout_.has_source_in_data()) from = connection_with(*sender).find_address();
  if (!from) return false;
  Slot* const slot = post_slot(Slot::Role::receive, layout_.pattern_for(key), *from);
  if (slot == nullptr) return false;
  slot->label = label;
  slot->source = key.source;
  slot->is_cancelled = false;
  --room_;
  return true;
}

void TaggedPort::cancel(std::uint32_t label) {
  for (Slot& slot : slots_) {
    if (slot.role != Slot::Role::receive || slot.label != label) continue;
    slot.is_cancelled = true;
    return cancel_slot(slot);
  }
}

void TaggedPort::drain() {
  while (drains_.size() < most_drains) {
    Slot* const slot = post_slot(Slot::Role::drain, layout_.pattern_for_all());
    if (slot == nullptr) return;
    drains_.push(slot);
  }
}

void TaggedPort::cancel_drains() {
  for (std::size_t index = 0; index < drains_.size(); ++index) cancel_slot(*drains_[index]);
}

bool TaggedPort::needs_draining() const {
  return std::ranges::any_of(listed_connections_, &TaggedConnection::needs_draining);
}

bool TaggedPort::poll(PacketSink& packet_sink) {
  packet_sink_ = &packet_sink;
  const bool moved = endpoint_.poll();
  while (acknowledgement_slots_ < most_acknowledgement_slots &&
         post_slot(Slot::Role::acknowledgements,
                   layout_.pattern_for(MatchProtocol::acknowledgement)) != nullptr) {
    ++acknowledgement_slots_;
  }
  std::erase_if(listed_connections_,
                [](TaggedConnection* connection) { return !connection->tend(); });
  sink_->on_polled();
  return std::exchange(has_posted_or_cancelled_, false) || moved;
}

TaggedPort::Slot* TaggedPort::post_slot(Slot::Role role, const MatchPattern& pattern,
                                        fi_addr_t from) {
  if (spare_slots_.empty()) spare_slots_.push_back(&slots_.emplace_back(*this));
  Slot& slot = *spare_slots_.back();
  const ssize_t result = ::fi_trecv(endpoint_.receiver(), slot.buffer.bytes.get(), frame_size_,
                                    slot.buffer.registration.descriptor(), from, pattern.bits,
                                    pattern.ignored, slot.context());
  if (result != 0) {
    if (result != -FI_EAGAIN) {
      port_.fabric.give_up(
          fmt::format("cannot post a tagged receive: {}", describe_fabric_error(-result)));
    }
    endpoint_.note_refusal();
    return nullptr;
  }
  spare_slots_.pop_back();
  slot.role = role;
  slot.has_ended = false;
  slot.message.reset();
  has_posted_or_cancelled_ = true;
  return &slot;
}

// Whatever the call returns, the slot ends with a completion: its message, or that it is cancelled.
void TaggedPort::cancel_slot(Slot& slot) {
  if (slot.has_ended) return;
  ::fi_cancel(&endpoint_.receiver()->fid, slot.context());
  has_posted_or_cancelled_ = true;
}

void TaggedPort::end(Slot& slot) {
  slot.has_ended = true;
  if (slot.role == Slot::Role::receive) {
    ++room_;
    end_receive(slot);
    release(slot);
  } else if (slot.role == Slot::Role::acknowledgements) {
    --acknowledgement_slots_;
    end_unmatched(slot);
    release(slot);
  } else {
    while (!drains_.empty() && drains_.front()->has_ended) {
      end_unmatched(*drains_.front());
      release(*drains_.pop());
    }
  }
}

void TaggedPort::end_receive(Slot& slot) {
  const std::optional<Contents> contents = read(slot);
  // Completion data is not matched, so it may name another source than the sender's address does.
  if (contents && (slot.source == any_source || slot.source == contents->header.envelope.source) &&
      take_in(*contents)) {
    return sink_->on_matched(slot.label, contents->from, contents->header, contents->payload);
  }
  if (slot.message) inbox_.drop();
  sink_->on_returned(slot.label, slot.is_cancelled);
}

void TaggedPort::end_unmatched(Slot& slot) {
  const std::optional<Contents> contents = read(slot);
  if (contents && contents->protocol == MatchProtocol::acknowledgement &&
      contents->head.acknowledged == TaggedHead::notice &&
      contents->payload.size() == sizeof(MatchWindow::Notice)) {
    MatchWindow::Notice notice;
    std::memcpy(&notice, contents->payload.data(), sizeof notice);
    connection_with(contents->from).accept(notice);
  } else if (contents && take_in(*contents)) {
    sink_->on_unmatched(contents->from, contents->header, contents->payload);
  } else if (slot.message) {
    inbox_.drop();
  }
}

void TaggedPort::release(Slot& slot) {
  slot.role = Slot::Role::spare;
  spare_slots_.push_back(&slot);
}

std::optional<TaggedPort::Contents> TaggedPort::read(const Slot& slot) {
  Contents contents;
  TaggedHead& head = contents.head;
  if (!slot.message || slot.message->len < sizeof head || slot.message->len > frame_size_)
    return {};
  const std::span bytes{slot.buffer.bytes.get(), slot.message->len};
  std::memcpy(&head, bytes.data(), sizeof head);
  const std::optional<Process> from = port_.fabric.processes().find({head.job_key, head.source});
  if (!from) return {};
  contents.from = *from;
  contents.protocol = layout_.protocol_of(slot.message->tag);
  const std::optional<Envelope> envelope =
      contents.protocol == MatchProtocol::acknowledgement
          ? Envelope{.context_id = head.acknowledged}
          : layout_.unpack(slot.message->tag, static_cast<std::uint32_t>(slot.message->data));
  if (!envelope) return {};
  contents.payload = bytes.subspan(sizeof head);
  const std::array kinds{kinds_.eager, kinds_.synchronous, kinds_.acknowledgement,
                         kinds_.cancellation};
  contents.header = {kinds[static_cast<std::size_t>(contents.protocol)],
                     static_cast<std::uint32_t>(contents.payload.size()), *envelope};
  inbox_.count(*from);
  return contents;
}

bool TaggedPort::take_in(const Contents& contents) {
  if (!packet_sink_->admits(contents.from, contents.header, contents.payload)) return false;
  if (contents.protocol != MatchProtocol::acknowledgement) {
    connection_with(contents.from).count_taken(contents.protocol);
  }
  return true;
}

TaggedPort::Slot::Slot(TaggedPort& owner)
    : port{owner}, buffer{owner.endpoint_.make_buffer(owner.frame_size_, FI_RECV)} {}

void TaggedPort::Slot::on_done(const fi_cq_tagged_entry& completion) {
  message = completion;
  port.end(*this);
}

void TaggedPort::Slot::on_failed(int error) {
  if (error == FI_ETRUNC || error == FI_EMSGSIZE) {
    port.inbox_.drop();  // no rank sends so much
  } else if (error != FI_ECANCELED) {
    port.port_.fabric.give_up(fmt::format("cannot receive: {}", describe_fabric_error(error)));
  }
  port.end(*this);
}

}  // namespace weft::impl

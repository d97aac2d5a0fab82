#include "transport/ofi/fabric_transport.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"

namespace weft::impl {
namespace {

// Cards are fast at reading long messages, and their providers' own buffers are of this size.
constexpr std::size_t card_frame_size = 16 << 10;
// A frame costs about the same whatever it holds up to this size.
constexpr std::size_t short_payload = 1 << 10;
// What is posted for arriving frames. The provider holds any beyond that.
constexpr std::size_t receive_memory = 1 << 20;
constexpr std::chrono::nanoseconds silence_before_check = std::chrono::seconds{1};

std::size_t frame_size_for(const Domain& domain) {
  const bool is_card = domain.device().kind == Device::Kind::card;
  return std::min(is_card ? card_frame_size : tcp_frame_size, domain.info().ep_attr->max_msg_size);
}

}  // namespace

FabricTransport::FabricTransport(Fabric& fabric, int context)
    : fabric_{fabric},
      domain_{fabric.open_device(), context},
      endpoint_{
          domain_, fabric.options().completion_batch,
          [&fabric](int error) {
            fabric.give_up(fmt::format("the network failed: {}", describe_fabric_error(error)));
          }},
      frame_size_{frame_size_for(domain_)},
      inbox_{fabric.processes()},
      outbox_{endpoint_, frame_size_},
      transfers_{endpoint_, settings().registered_pool, fabric.launcher().self()},
      port_{fabric, context, domain_, outbox_, transfers_} {
  endpoint_.on_fault = [this] { end_if_buffer_is_bad(Transfers::Buffers::all); };
  const std::size_t count = std::min(receive_memory / frame_size_, domain_.info().rx_attr->size);
  while (receives_.size() < count) unposted_.push_back(&receives_.emplace_back(*this));
  post_receives();
  if (fabric.publisher_of(context) == context) fabric.publish_endpoint(context, endpoint_.name());
}

Connection::Limits FabricTransport::limits(Process /*peer*/) const {
  const std::size_t payload = (frame_size_ - sizeof(FrameHead) - sizeof(Header)) / 64 * 64;
  // A card reads a long message sooner than the processors could copy it.
  const bool has_slow_reads = fabric_.device().kind != Device::Kind::card && !fabric_.layout();
  return {.eager = payload,
          .payload = payload,
          .inject_below = std::min<std::size_t>(payload, 8 << 10) + 1,
          .batch = 128,
          .held_back = short_payload,
          .streamed = has_slow_reads ? streamed_limit(fabric_.launcher().size(), 4 * payload) : 0};
}

std::unique_ptr<Connection> FabricTransport::connect(Process peer) {
  if (tagged_) return std::make_unique<TaggedConnection>(*tagged_, port_, peer);
  return std::make_unique<FabricConnection>(port_, peer);
}

MatchingProvider* FabricTransport::start_matching() {
  if (const std::optional<MatchLayout>& layout = fabric_.layout()) {
    tagged_ = std::make_unique<TaggedPort>(port_, endpoint_, inbox_, *layout, frame_size_);
  }
  return tagged_.get();
}

bool FabricTransport::poll(PacketSink& sink) {
  sink_ = tagged_ ? tagged_.get() : &sink;
  // A send counts as work, so that whoever waits for its reply keeps polling here.
  bool moved = std::exchange(port_.has_sent, false);
  moved |= tagged_ ? tagged_->poll(sink) : endpoint_.poll();
  moved |= transfers_.poll();
  post_receives();
  if (inbox_.dropped() != reported_drops_) report_drops();
  start_up_limit_.after_poll(fabric_, moved);
  if (!moved && may_hang_on_buffer()) {
    check_silent_transfers();
  } else {
    next_check_.reset();
  }
  return moved;
}

std::chrono::nanoseconds FabricTransport::prepare_to_sleep() {
  const std::chrono::nanoseconds limit = endpoint_.prepare_to_sleep();
  return may_hang_on_buffer() ? std::min(limit, silence_before_check) : limit;
}

void FabricTransport::count_packets(std::vector<PacketCount>& counts) const {
  counts.insert(counts.end(), port_.sent.begin(), port_.sent.end());
  inbox_.count_packets(counts);
}

void FabricTransport::post_receives() {
  for (; !unposted_.empty(); unposted_.pop_back()) {
    Receive& receive = *unposted_.back();
    const ssize_t result =
        ::fi_recv(endpoint_.receiver(), receive.buffer.bytes.get(), frame_size_,
                  receive.buffer.registration.descriptor(), FI_ADDR_UNSPEC, receive.context());
    if (result == 0) continue;
    if (result != -FI_EAGAIN) {
      fabric_.give_up(fmt::format("cannot post a receive: {}", describe_fabric_error(-result)));
    }
    return endpoint_.note_refusal();
  }
}

void FabricTransport::report_drops() {
  const std::uint64_t more = inbox_.dropped() - std::exchange(reported_drops_, inbox_.dropped());
  fabric_.count_dropped(more, "a message");
}

// A card has pinned its buffers.
bool FabricTransport::may_hang_on_buffer() const {
  return transfers_.has_moving_buffers() && domain_.device().kind != Device::Kind::card;
}

// A provider's failed copy may leave no trace, if a later system call has replaced its `errno`.
void FabricTransport::check_silent_transfers() {
  const auto now = std::chrono::steady_clock::now();
  if (next_check_ && now < *next_check_) return;
  if (next_check_) end_if_buffer_is_bad(Transfers::Buffers::moving);
  next_check_ = now + silence_before_check;
}

// A connection on which a copy has failed has lost bytes, so nothing more on it can be trusted.
void FabricTransport::end_if_buffer_is_bad(Transfers::Buffers buffers) {
  if (fabric_.is_leaving()) return;
  if (const std::optional<std::string> fault = transfers_.find_fault(buffers)) {
    fabric_.launcher().announce_abort(1);
    log_line("rank {}: {}, and the network is using it", fabric_.launcher().self(), *fault);
    fabric_.launcher().abort(1);
  }
}

FabricTransport::Receive::Receive(FabricTransport& owner)
    : transport{owner}, buffer{owner.endpoint_.make_buffer(owner.frame_size_, FI_RECV)} {}

void FabricTransport::Receive::on_done(const fi_cq_tagged_entry& completion) {
  const std::size_t size = std::min(completion.len, transport.frame_size_);
  transport.inbox_.accept({buffer.bytes.get(), size}, *transport.sink_);
  transport.unposted_.push_back(this);
}

void FabricTransport::Receive::on_failed(int error) {
  if (error == FI_ETRUNC || error == FI_EMSGSIZE) {
    transport.inbox_.drop();  // no rank sends so much
  } else {
    transport.fabric_.give_up(fmt::format("cannot receive: {}", describe_fabric_error(error)));
  }
  transport.unposted_.push_back(this);
}

}  // namespace weft::impl

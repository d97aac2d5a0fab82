// libfabric's frames and TCP's stream of bytes, at a process that has something of every protocol
// under way.
#include "endpoint/message_layer.hpp"
#include "fuzz/input.hpp"
#include "p2p/point_to_point.hpp"
#include "rma/access.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/tcp/framing.hpp"

namespace weft::impl {
namespace {

constexpr std::uint64_t job_key = 1;
constexpr Process peer{1};

struct Arrival {
  std::vector<std::byte> bytes;
  /// How many bytes a read from a socket gives, or 0 for a frame.
  std::size_t at_once = 0;
};

/// Swallows what is posted, and delivers what it has been given.
class Wire final : public Transport {
 public:
  explicit Wire(Arrival& arrival) : arrival_{arrival} {}

  [[nodiscard]] Connection::Limits limits(Process /*peer*/) const override { return {64, 256}; }
  std::unique_ptr<Connection> connect(Process /*peer*/) override {
    return std::make_unique<Drain>();
  }
  bool poll(PacketSink& sink) override {
    const auto [bytes, at_once] = std::exchange(arrival_, {});
    if (at_once == 0) inbox_.accept(bytes, sink);
    for (std::span rest{bytes}; at_once != 0 && !is_broken_ && !rest.empty();) {
      std::span piece = rest.first(std::min(at_once, rest.size()));
      if (const std::span place = reader_.place(sink); !place.empty()) {
        piece = {place.begin(),
                 std::copy_n(piece.begin(), std::min(piece.size(), place.size()), place.begin())};
      }
      is_broken_ = !reader_.take(piece, sink);
      rest = rest.subspan(piece.size());
    }
    return true;
  }

 private:
  struct Drain final : Connection {
    // It reads the payload, as a real one would.
    Posted post(const Header& header, const View& payload) override {
      std::vector<std::byte> bytes(header.size);
      copy(View::of(bytes.data(), bytes.size()), payload);
      return Posted::done;
    }
  };

  Arrival& arrival_;
  Inbox inbox_{processes()};
  Pool<tcp::Spare> spares_;
  tcp::PacketReader reader_{peer, spares_};
  bool is_broken_ = false;
};

class Victim final : rma::Observer, MessageHandler {
 public:
  /// `at_once` is as in `Arrival`.
  explicit Victim(std::size_t at_once) : at_once_{at_once} {
    processes().add({.key = job_key, .size = 3});
    Request& send = start(Request::Kind::send);
    first_id_ = send.id;
    p2p_.send(send);
    p2p_.receive(start(Request::Kind::receive));
    messages_.open(0, *this);
    exposed_ = access_.expose(new_buffer(), {.counters = counters_});
    rma::Descriptor there = exposed_.descriptor();
    there.owner = peer;
    access_.get(new_buffer(), there, {*this, 0, rma::Until::applied});
    access_.put(there, new_buffer(), {*this, 0, rma::Until::applied});
  }

  void hear(fuzz::Input& input) {
    const std::size_t choice = input.take_below(8);
    const std::string_view text = input.take_text(input.take<std::uint8_t>());
    std::vector<std::byte> bytes(text.size());
    std::ranges::copy(as_bytes(std::span{text}), bytes.begin());
    if (choice == 0) {
      arrival_ = {std::move(bytes), at_once_};
    } else {
      frame_packet(input, bytes, choice);
    }
    endpoints_.poll();
  }

 private:
  /// In a proper frame, and perhaps with the ids that differ from run to run.
  void frame_packet(fuzz::Input& input, std::span<std::byte> payload, std::size_t choice) {
    auto header = input.take<Header>();
    header.size = static_cast<std::uint32_t>(payload.size());
    if (choice % 2 == 0) header.envelope.context_id += first_id_;
    const rma::ExposureId id = exposed_.descriptor().id;
    if (choice >= 4 && payload.size() >= sizeof id) std::memcpy(payload.data(), &id, sizeof id);
    const Packet packet{header, View::of(payload.data(), payload.size())};
    arrival_.at_once = at_once_;
    std::vector<std::byte>& bytes = arrival_.bytes;
    if (at_once_ != 0) {
      std::ranges::copy(as_bytes(std::span{&header, 1}), std::back_inserter(bytes));
      std::ranges::copy(payload, std::back_inserter(bytes));
      return;
    }
    bytes.resize(sizeof head_ + framed_size(payload.size()));
    write_frame(bytes.data(), head_, {&packet, 1});
    ++head_.sequence;
  }

  /// On the heap, where a sanitizer guards its ends.
  View new_buffer() {
    std::vector<std::byte>& buffer = buffers_.emplace_back(100);
    return View::of(buffer.data(), buffer.size());
  }
  Request& start(Request::Kind kind) {
    Request& request = p2p_.requests().take(kind, communicator_);
    request.key = {0, Rank{0}, 0};
    request.peer = peer;
    request.data = new_buffer();
    return request;
  }
  void on_ended(const rma::Ended& /*ended*/) override {}
  void on_message(Process /*from*/, MessageReader /*message*/) override {}

  std::vector<std::vector<std::byte>> buffers_;
  std::array<rma::Counter, 1> counters_{};
  std::size_t at_once_;
  Arrival arrival_;
  FrameHead head_{job_key, Rank{1}};
  CommunicatorBase communicator_;
  EndpointTable endpoints_{std::make_unique<Wire>(arrival_), {}};
  PointToPoint p2p_{endpoints_, {.credit = 4096}};
  MessageLayer messages_{endpoints_};
  rma::Access access_{endpoints_};
  rma::Exposed exposed_;
  RequestId first_id_{};
};

}  // namespace
}  // namespace weft::impl

int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  for (const std::size_t at_once : {std::size_t{0}, 1 + size % 61}) {
    weft::impl::Victim victim{at_once};
    for (weft::fuzz::Input input{bytes, size}; !input.is_empty();) victim.hear(input);
  }
  return 0;
}

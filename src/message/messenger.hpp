// One context's messages: the protocols of packet.hpp, over a transport. It is not thread-safe.
// Its parts are in sending.cpp, receiving.cpp, routing.cpp, credit.cpp, admission.cpp, losing.cpp,
// leaving.cpp, remote_access.cpp and messenger.cpp.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/pool.hpp"
#include "boot/losses.hpp"
#include "message/credit_reserve.hpp"
#include "message/matcher.hpp"
#include "message/peer.hpp"
#include "message/pool_access.hpp"
#include "message/provider_matcher.hpp"
#include "message/request_pool.hpp"
#include "message/shared_reads.hpp"
#include "remote/host.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

/// Hears of each process that is lost, for as long as it lives in the messenger's list.
class LossListener : public ListHook {
 public:
  virtual void on_loss(Process process, const std::exception_ptr& error) = 0;

 protected:
  ~LossListener() = default;
};

class Messenger final : PacketSink, TransferObserver, remote::LinkSource {
 public:
  struct Options {
    int job_size = 1;
    /// Bounds the eager messages of one sender that a receiver holds. Equal on all ranks.
    std::size_t credit = 0;
    /// Long messages are streamed only where the peer's memory is out of reach.
    bool insist_on_single_copy = false;
    remote::Site site;
    /// Shares the reading of long messages, when it has hands.
    Crew* crew = nullptr;
  };

  Messenger(std::unique_ptr<Transport> transport, const Options& options);
  ~Messenger();

  Transport& transport() { return *transport_; }
  RequestPool& requests() { return requests_; }
  /// Remote memory shares the links and the polls. It costs nothing until its first use.
  remote::Access& remote();
  [[nodiscard]] const PoolAccess& pool() const { return pool_; }

  /// Sends a short message with no request, if it can go at once.
  bool try_send(Process destination, const Envelope& envelope, const View& data) {
    Peer& peer = peers_[destination];
    if (data.size > peer.limits.instant || credit_for(data.size) > peer.credit ||
        !peer.held.empty()) {
      return false;
    }
    const Header header{PacketKind::eager, static_cast<std::uint32_t>(data.size), envelope};
    if (link_to(peer).post(header, data) == Posted::retry) return false;
    peer.credit -= credit_for(data.size);
    return true;
  }

  // These take an active request with `key` and `data`, and for a send `peer` and `mode`.
  void send(Request& request);
  void receive(Request& request) {
    if (Arrival* const arrival = matcher_.find_arrival(request.key)) {
      matcher_.remove(*arrival);
      receive_arrival(request, *arrival);
    } else if (losses_ != 0 && refuse(request)) [[unlikely]] {
      return;
    } else if (provider_matcher_) [[unlikely]] {
      provider_matcher_->post(request);
    } else {
      matcher_.post(request);
    }
  }
  void cancel_send(Request& request);
  /// Until polling has settled whether a send to this very rank is cancelled.
  [[nodiscard]] bool is_withdrawing_from_itself() const { return own_withdrawals_ != 0; }
  void cancel_receive(Request& request);

  /// The message that a receive with this key would get, or null.
  Arrival* peek(const Envelope& key) {
    Arrival* const arrival = matcher_.find_arrival(key);
    if (arrival == nullptr && provider_matcher_) provider_matcher_->fetch_arrivals();
    return arrival;
  }
  /// Takes a peeked message out of matching, for `receive_arrival`.
  void claim(Arrival& arrival) { matcher_.remove(arrival); }
  /// Claims the message that a receive with this key would get, if its data is still to be fetched.
  Arrival* claim_offer(const Envelope& key);
  void receive_arrival(Request& request, Arrival& arrival);

  /// Says whether anything happened.
  bool poll() {
    bool received = transport_->poll(*this);
    if (remote_) received |= poll_remote();
    if (!reads_.empty()) [[unlikely]] {
      received = true;
      run_reads();
    }
    return (!busy_peers_.empty() && flush()) || received;
  }
  /// How long the caller may sleep without the transport missing anything.
  std::chrono::nanoseconds prepare_to_sleep() { return transport_->prepare_to_sleep(); }
  /// Whether nothing waits to be posted.
  [[nodiscard]] bool is_flushed() const { return busy_peers_.empty(); }
  /// Whether nothing more happens here unless a packet arrives.
  [[nodiscard]] bool is_quiet() const;

  /// Whether `raise_credit` would let a send end. It looks at every unexpected message.
  [[nodiscard]] bool can_raise_credit(const CreditReserve& reserve);
  /// From now on, short messages that were offered are taken in before their receives, as far as
  /// the reserve goes. That must outlive the messenger.
  void raise_credit(CreditReserve& reserve);

  /// For the end of the job: users' receives that have not matched yet never will, nor end.
  void stop_matching();
  /// Whether all that was posted will arrive even if this process polls no more.
  [[nodiscard]] bool has_sent_all();

  /// How many of the process's losses it has acted on.
  [[nodiscard]] std::size_t losses() const { return losses_; }
  /// Acts on the next ones: it takes what the lost have sent, and fails all that needs them.
  void accept_losses();
  void add_listener(LossListener& listener) { listeners_.push_back(listener); }
  /// Null unless it has acted on the loss of one of these.
  [[nodiscard]] std::exception_ptr loss_in(const Group& group) const {
    return losses_ != 0 ? loss_among(group, 0, losses_) : nullptr;
  }
  /// Why to wait no longer for a user's message with this key, or null. A wildcard cannot tell
  /// whether it needed a lost rank, so it is told once in each scope.
  std::exception_ptr take_loss_for(const Envelope& key, Scope& scope) const;

  /// Counts an active request among the watched ones until it ends.
  void watch(Request& request) {
    if (std::exchange(request.is_watched, true)) return;
    watched_.store(watched() + 1, std::memory_order_relaxed);
  }
  /// Any thread may ask.
  [[nodiscard]] std::size_t watched() const { return watched_.load(std::memory_order_relaxed); }

  /// Ends an active request, and hands it to whoever owns it.
  [[gnu::always_inline]] void complete(Request& request) {
    if (request.is_watched) [[unlikely]] {
      return complete_watched(request);
    }
    if (request.observer == nullptr && !request.is_abandoned) {
      request.state.store(Request::State::complete, std::memory_order_release);
      return;
    }
    if (request.observer != nullptr) request.observer->on_complete(request);
    requests_.give_back(request);
  }

 private:
  friend ProviderMatcher;

  // admission.cpp
  bool admits(Process from, const Header& header, std::span<const std::byte> payload) override;

  // messenger.cpp
  void deliver(Process from, const Header& header, std::span<const std::byte> payload) override;
  void post(Peer& peer, const Header& header, const View& payload, Request* request);
  void mark_busy(Peer& peer);
  bool flush();
  bool flush_held(Peer& peer);
  void await_departure(Peer& peer, Request& send);
  bool flush_departures(Peer& peer);
  void settle(Request& request, std::size_t amount);
  void complete_watched(Request& request);
  Link& link_to(Peer& peer) {
    if (!peer.link) [[unlikely]] {
      peer.link = transport_->connect(peer.process);
    }
    return *peer.link;
  }

  // credit.cpp
  void return_credit(Peer& peer);
  bool lend_credit(Peer& peer, std::size_t amount);
  void call_for(Arrival& arrival);
  void on_call(Peer& peer, Request& send, std::size_t loan);
  void on_payload(Peer& peer, std::span<const std::byte> payload);

  // losing.cpp
  void drop_peer(Peer& peer, const std::exception_ptr& error);
  void review(Request& request);
  [[nodiscard]] std::exception_ptr loss_for(const Envelope& key, const Scope& scope) const;
  [[nodiscard]] std::exception_ptr loss_for(const Request& request) const;
  /// For a request that has not begun. Says whether it has failed.
  [[gnu::cold]] bool refuse(Request& request);
  void fail_request(Request& request, std::exception_ptr error);

  // remote_access.cpp
  Link& link_with(Process peer) override;
  bool poll_remote();

  // sending.cpp
  /// Whether it is better sent at once than offered.
  bool is_short(const Peer& peer, const View& data);
  Offer make_offer(Peer& peer, Request& send);
  static Offer::Cause cause_of_offer(const Peer& peer, const Request& send);
  void post_offer(PacketKind kind, Request& send, const Offer& offer);
  void on_answer(Peer& peer, Request& send, const Answer& answer);
  /// Puts what the answer asks for into the receiver's memory, if that is open and in reach.
  bool write_as_asked(Peer& peer, const Request& send, const Answer& answer);
  void on_withdrawn(Request& send);
  bool flush_streams(Peer& peer);

  // receiving.cpp
  void unpost(Request& receive);
  void on_eager(Process from, const Envelope& envelope, std::span<const std::byte> payload);
  void on_offer(Process from, const Envelope& envelope, const Offer& offer);
  void on_withdraw(Process from, const Envelope& envelope, const Offer& offer);
  Arrival& add_arrival(Process from, const Envelope& envelope, const Offer& offer, bool is_offer);
  /// Null for a payload that fits in its arrival.
  PayloadPool::Block* block_for(std::size_t size) {
    return size > Arrival::short_size ? &payloads_.take(size) : nullptr;
  }
  static void keep_payload(Arrival& arrival, PayloadPool::Block* block,
                           std::span<const std::byte> payload) {
    std::byte* const place = block != nullptr ? block->data() : arrival.short_payload.data();
    arrival.block = block;
    arrival.payload = {place, payload.size()};
    copy(View::of(place, payload.size()), View::of(payload.data(), payload.size()));
  }
  /// For an eager packet or an offer that has been matched elsewhere.
  void receive_packet(Request& receive, Process from, const Header& header,
                      std::span<const std::byte> payload);
  void receive_eager(Request& receive, Process from, const Envelope& envelope,
                     std::span<const std::byte> payload);
  void receive_offer(Request& receive, Process from, const Envelope& envelope, const Offer& offer);
  void ask(Request& receive, Answer answer);
  bool copy_from_self(Request& receive, const Offer& offer);
  bool start_reading(Peer& peer, Request& receive, const Offer& offer);
  void on_transferred(std::uint32_t label, bool succeeded) override;
  void on_delivered(Request& receive, std::size_t size);

  // routing.cpp
  /// Says whether either buffer is in the pool. If so, the message is on its way.
  bool fetch_by_pool(Peer& peer, Request& receive, const Offer& offer);
  void fetch_by_attaching(Peer& peer, Request& receive, const Offer& offer);
  /// Has the sender write all from `rest.offset` on, while the receiver reads what comes before.
  void ask_for_rest(Request& receive, Answer rest);
  void start_own_share(OwnShare share);
  void end_own_share(const OwnShare& share);
  void run_reads();
  Route choose_route(Peer& peer, Request& receive, const Offer& offer);
  void record_route(Request& receive);

  std::unique_ptr<Transport> transport_;
  Options options_;
  PeerTable peers_;
  std::vector<Peer*> busy_peers_;
  std::vector<Packet> batch_;
  RequestPool requests_;
  Pool<Arrival> arrivals_;
  PayloadPool payloads_;
  Matcher matcher_;
  /// Null where Weft matches.
  std::unique_ptr<ProviderMatcher> provider_matcher_;
  SharedReads reads_;
  PoolAccess pool_{options_.site};
  std::unique_ptr<remote::Access> remote_;
  /// Null until credit is raised.
  CreditReserve* credit_reserve_ = nullptr;
  /// Of each arrival whose payload is on its way, the serial of the latest call.
  std::unordered_map<const Arrival*, std::uint64_t> latest_calls_;
  std::uint64_t calls_ = 0;
  std::atomic<std::size_t> watched_ = 0;
  std::size_t losses_ = 0;
  std::size_t own_withdrawals_ = 0;
  List<LossListener> listeners_;
};

/// The status of a receive that takes all of this message.
inline Status status_of(const Envelope& envelope, std::size_t size) {
  return {envelope.source, Tag{static_cast<int>(envelope.tag)}, Bytes{size}};
}

}  // namespace weft::impl

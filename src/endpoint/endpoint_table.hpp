// A context's endpoints over one transport. It hands each arriving packet to its handler, flushes
// the backlogs, and tells the protocols of failed peers.
#pragma once

#include <array>
#include <boost/intrusive/list.hpp>
#include <exception>
#include <memory>
#include <vector>

#include "endpoint/endpoint.hpp"
#include "process/process_table.hpp"

namespace weft::impl {

class AssistedCopies;
class Node;
class Router;
class ThreadPool;

/// Where this process stands in its job.
struct Site {
  Process self{};
  /// Null where there is none.
  Node* node = nullptr;
  /// Whether the node's other members are reached through its memory.
  bool shares_memory = false;
  /// Whether the job goes on when a rank is lost.
  bool expects_losses = false;
  /// Shares out long copies, when it has workers. May be null.
  ThreadPool* thread_pool = nullptr;
  /// Its number among the process's contexts.
  int context = 0;
};

/// Hears of each peer that fails, for as long as it lives.
class FailureListener : public boost::intrusive::list_base_hook<
                            boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  /// By then the endpoint's sends and transfers have failed, and nothing more arrives from it.
  virtual void on_peer_failed(Process peer, const std::exception_ptr& error) = 0;

 protected:
  ~FailureListener() = default;
};

/// Owns the handlers of some kinds of packet.
class Protocol {
 public:
  /// Whether the protocol could have sent this packet just now. Only one that passes gets from a
  /// network to its handler, which can so trust ids, lengths and offsets.
  virtual bool admits(Endpoint& from, const Header& header, Payload payload) = 0;
  /// Where a stream's handler would store that packet's payload, or its start. Empty for a packet
  /// that would not be admitted.
  virtual View place_for(Endpoint& /*from*/, const Header& /*header*/) { return {}; }

 protected:
  ~Protocol() = default;
};

/// Work that runs at the end of a poll, where no handler and no flush is under way.
class DeferredWork {
 public:
  virtual void run_deferred() = 0;

 protected:
  ~DeferredWork() = default;

 private:
  friend EndpointTable;
  bool is_due_ = false;
};

class EndpointTable final : public PacketSink {
 public:
  EndpointTable(std::unique_ptr<Transport> transport, const Site& site);
  ~EndpointTable();

  Transport& transport() { return *transport_; }
  /// Puts a transport that holds the present one in its place. It must not fail.
  void wrap_transport(const auto& wrap) { transport_ = wrap(std::move(transport_)); }
  Router& router() { return *router_; }
  [[nodiscard]] const Site& site() const { return site_; }

  /// Takes two steps, in memory that grows with the peers in use.
  Endpoint& operator[](Process peer) {
    const auto index = static_cast<std::size_t>(peer);
    const Page* const page =
        index / page_size < pages_.size() ? pages_[index / page_size].get() : nullptr;
    Endpoint* const endpoint = page != nullptr ? (*page)[index % page_size].get() : nullptr;
    return endpoint != nullptr ? *endpoint : add(peer);
  }

  /// Has `(protocol.*Method)(from, header, payload)` called for each packet of these kinds. A
  /// handler may send, and must not poll.
  template <auto Method, class Owner>
  void set_handler(Owner& protocol, std::initializer_list<PacketKind> kinds) {
    const auto call = [](Protocol& owner, Endpoint& from, const Header& header, Payload payload) {
      (static_cast<Owner&>(owner).*Method)(from, header, payload);
    };
    for (const PacketKind kind : kinds)
      handlers_[static_cast<std::size_t>(kind)] = {call, &protocol};
  }
  /// The same for the packets of `PendingSend::stream`, which may arrive in other pieces than they
  /// were sent in. The handler must `store` them.
  template <auto Method, class Owner>
  void set_stream_handler(Owner& protocol, PacketKind kind) {
    set_handler<Method>(protocol, {kind});
    handlers_[static_cast<std::size_t>(kind)].is_stream = true;
  }
  [[nodiscard]] bool may_cut(const Header& header) const override;
  std::span<std::byte> place_for(Process from, const Header& header) override;
  bool admits(Process from, const Header& header, Payload payload) override;
  void deliver(Process from, const Header& header, Payload payload) override;

  /// Says whether anything happened.
  bool poll() {
    ++polls_;
    const bool has_received = transport_->poll(*this);
    return (has_own_work() && catch_up()) || has_received;
  }
  /// Whether a poll has more to do than to look for packets.
  [[nodiscard]] bool has_own_work() const {
    return !busy_.empty() || !deferred_.empty() || watched_ != nullptr;
  }
  /// Has each poll watch these open copies, or none.
  void watch(AssistedCopies* copies) { watched_ = copies; }
  /// The work runs once, however often it is deferred before then.
  void defer(DeferredWork& work);
  /// Whether nothing more happens here unless a packet arrives.
  [[nodiscard]] bool is_quiet() const;
  /// Whether all that was sent to peers that are still there will arrive even if this process
  /// exits.
  [[nodiscard]] bool has_sent_all() const;

  /// The latest listener hears first, so upper layers hear before lower ones.
  void add_listener(FailureListener& listener) { listeners_.push_front(listener); }
  /// How many of the process's losses have failed their endpoints.
  [[nodiscard]] std::size_t losses() const { return losses_; }
  /// Drains each newly lost peer's connection, fails its endpoint, and tells the listeners.
  void accept_losses();
  /// For peers that have exited, and that no communicator has: frees their channels.
  void close(const Group& peers);
  /// Null unless a member of the group has a failed endpoint.
  [[nodiscard]] std::exception_ptr loss_in(const Group& group) const {
    return losses_ != 0 ? loss_among(group, 0, losses_) : nullptr;
  }

 private:
  friend Endpoint;

  static constexpr std::size_t page_size = 256;
  using Page = std::array<std::unique_ptr<Endpoint>, page_size>;

  struct Handler {
    void (*call)(Protocol&, Endpoint&, const Header&, Payload) = nullptr;
    Protocol* owner = nullptr;
    bool is_stream = false;
  };

  Endpoint& add(Process peer);
  void drain();
  bool catch_up();
  bool flush();

  std::unique_ptr<Transport> transport_;
  Site site_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<Endpoint*> in_use_;
  std::array<Handler, packet_kinds> handlers_;
  /// Every endpoint with a backlog is listed.
  std::vector<Endpoint*> busy_;
  std::vector<Packet> batch_;
  bool is_flushing_ = false;
  std::uint32_t polls_ = 0;
  Queue<DeferredWork*> deferred_;
  std::size_t losses_ = 0;
  boost::intrusive::list<FailureListener, boost::intrusive::constant_time_size<false>> listeners_;
  AssistedCopies* watched_ = nullptr;
  /// Last, since it sets handlers and listens.
  std::unique_ptr<Router> router_;
};

}  // namespace weft::impl

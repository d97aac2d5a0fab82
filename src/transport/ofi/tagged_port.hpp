// Matching by the provider: the job's layout of match bits, and users' messages as libfabric's
// tagged messages.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/queue.hpp"
#include "process/launcher.hpp"
#include "transport/match_layout.hpp"
#include "transport/matching_provider.hpp"
#include "transport/ofi/fabric_connection.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/ofi/match_window.hpp"

namespace weft::impl {

/// What `WEFT_MATCH_LAYOUT` names.
std::optional<MatchLayout::Kind> wanted_layout();

MatchSupport match_support_of(const Device& device);

/// As `MatchLayout::choose`. It gives the device directed receives if the layout needs them.
MatchLayout fit_layout(Device& device, std::optional<MatchLayout::Kind> wanted,
                       std::uint64_t job_key);

/// Every rank must call it, since it fences. Throws `Errc::setting` where this rank's layout is
/// not rank 0's, as on another make of card, or the job has more ranks than it can name.
void agree_on_layout(Launcher& launcher, const MatchLayout& layout);

class TaggedPort;

/// The connection to one peer whose provider matches. Users' messages go under match bits. Weft's
/// own packets, whose envelopes would not fit there, stay in untagged frames.
class TaggedConnection final : public FabricConnection {
 public:
  TaggedConnection(TaggedPort& tagged, FabricPort& port, Process peer)
      : FabricConnection{port, peer}, tagged_{tagged} {}

  Posted post(const Header& header, const View& payload) override;
  std::size_t post_some(std::span<const Packet> packets) override;

  /// Nothing once this rank is leaving, for a peer that it never knew.
  std::optional<fi_addr_t> find_address();

  // What has come from the peer.
  void count_taken(MatchProtocol protocol);
  void accept(const MatchWindow::Notice& notice);

  /// For a connection that the port has enlisted. Sends the notice that is due, and says whether
  /// the connection must stay listed.
  bool tend();
  [[nodiscard]] bool needs_draining() const { return window_.needs_draining(); }

 private:
  bool post_message(MatchProtocol protocol, const Packet& packet);
  bool transmit(const MatchBits& bits, std::uint32_t acknowledged, const View& payload);
  bool acknowledge(std::uint32_t send, const View& payload);
  void follow_window();

  TaggedPort& tagged_;
  MatchWindow window_;
  bool is_listed_ = false;
};

/// The receives that one context has posted to a provider that matches.
///
/// Each has a bounce buffer for the longest eager message. So the provider never truncates, and
/// nothing reaches a user's memory before its job key has been checked.
class TaggedPort final : public MatchingProvider, public PacketSink {
 public:
  /// `inbox` counts what is dropped.
  TaggedPort(FabricPort& port, OfiEndpoint& endpoint, Inbox& inbox, const MatchLayout& layout,
             std::size_t frame_size);

  void attach(MatchSink& sink, const MatchedKinds& kinds) override;
  [[nodiscard]] std::size_t room() const override { return room_; }
  bool post(const Envelope& key, std::optional<Process> sender, std::uint32_t label) override;
  void cancel(std::uint32_t label) override;
  void drain() override;
  void cancel_drains() override;
  [[nodiscard]] bool is_draining() const override { return !drains_.empty(); }
  [[nodiscard]] bool needs_draining() const override;

  /// Polls the endpoint, with `packet_sink` to admit what comes. Says whether anything happened.
  bool poll(PacketSink& packet_sink);

  // Passes on the packets of untagged frames during a poll, but none that belongs under match bits.
  bool admits(Process from, const Header& header, std::span<const std::byte> payload) override {
    return !protocol_for(header) && packet_sink_->admits(from, header, payload);
  }
  void deliver(Process from, const Header& header, std::span<const std::byte> payload) override {
    packet_sink_->deliver(from, header, payload);
  }

  // For the connections.
  [[nodiscard]] const MatchLayout& layout() const { return layout_; }
  [[nodiscard]] bool is_acknowledgement(const Header& header) const {
    return header.kind == kinds_.acknowledgement;
  }
  /// Nothing for a packet that does not carry a user's envelope.
  [[nodiscard]] std::optional<MatchProtocol> protocol_for(const Header& header) const;
  /// Has each poll call the connection's `tend`, until that returns false.
  void enlist(TaggedConnection& connection) { listed_connections_.push_back(&connection); }

 private:
  struct Slot final : Operation {
    enum class Role : std::uint8_t { spare, receive, drain, acknowledgements };

    explicit Slot(TaggedPort& owner);
    void on_done(const fi_cq_tagged_entry& completion) override;
    void on_failed(int error) override;

    TaggedPort& port;
    FrameBuffer buffer;
    Role role = Role::spare;
    bool has_ended = false;
    /// The completion of the message that the slot ended with.
    std::optional<fi_cq_tagged_entry> message;
    // Of a user's receive.
    std::uint32_t label = 0;
    Rank source{};
    bool is_cancelled = false;
  };

  /// What a slot holds, once that is known to be from a rank of this job.
  struct Contents {
    TaggedHead head;
    Process from{};
    MatchProtocol protocol{};
    Header header;
    std::span<const std::byte> payload;
  };

  Slot* post_slot(Slot::Role role, const MatchPattern& pattern, fi_addr_t from = FI_ADDR_UNSPEC);
  void cancel_slot(Slot& slot);
  void end(Slot& slot);
  void end_receive(Slot& slot);
  void end_unmatched(Slot& slot);
  void release(Slot& slot);
  /// Counts the message as received from its rank.
  [[nodiscard]] std::optional<Contents> read(const Slot& slot);
  bool take_in(const Contents& contents);
  TaggedConnection& connection_with(Process peer) {
    return static_cast<TaggedConnection&>(sink_->connection_with(peer));
  }

  FabricPort& port_;
  OfiEndpoint& endpoint_;
  Inbox& inbox_;
  MatchLayout layout_;
  std::size_t frame_size_;
  MatchSink* sink_ = nullptr;
  MatchedKinds kinds_{};
  /// The sink of the poll that is running.
  PacketSink* packet_sink_ = nullptr;

  std::deque<Slot> slots_;
  std::vector<Slot*> spare_slots_;
  std::size_t room_;
  /// In the order of posting, which is that of their messages though not of their completions.
  Queue<Slot*> drains_;
  std::size_t acknowledgement_slots_ = 0;
  std::vector<TaggedConnection*> listed_connections_;
  /// A receive was posted or cancelled since the last poll, so the next may find a completion.
  bool has_posted_or_cancelled_ = false;
};

}  // namespace weft::impl

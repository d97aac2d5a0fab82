// The receives that one context has posted to a provider that matches.
//
// Each has a bounce buffer for the longest eager message. So the provider never truncates, and
// nothing reaches a user's memory before its job key has been checked.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "base/queue.hpp"
#include "transport/matching_provider.hpp"
#include "transport/ofi/inbox.hpp"
#include "transport/ofi/tagged_connection.hpp"

namespace weft::impl {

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

  /// Polls the endpoint, with `judge` to admit what comes. Says whether anything happened.
  bool poll(PacketSink& judge);

  // Passes on the packets of untagged frames during a poll, but none that belongs under match bits.
  bool admits(Process from, const Header& header, std::span<const std::byte> payload) override {
    return !protocol_for(header) && judge_->admits(from, header, payload);
  }
  void deliver(Process from, const Header& header, std::span<const std::byte> payload) override {
    judge_->deliver(from, header, payload);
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
  [[nodiscard]] std::optional<Contents> read(const Slot& slot) const;
  bool take_in(const Contents& contents);
  [[nodiscard]] PacketKind kind_for(MatchProtocol protocol) const;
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
  PacketSink* judge_ = nullptr;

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

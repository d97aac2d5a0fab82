// Hands frames to the provider: the shortest by injection, others from buffers that it keeps.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/pool.hpp"
#include "transport/match_layout.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/ofi/ofi_endpoint.hpp"

namespace weft::impl {

/// Where frames go.
class Addressee {
 public:
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  /// How many buffers have been posted to this peer, and how many of those the provider is done
  /// with.
  std::uint64_t posted = 0;
  std::uint64_t departed = 0;

  /// A frame may have been lost. `error` is a positive libfabric error code.
  virtual void on_lost(int error) = 0;

 protected:
  ~Addressee() = default;
};

class Outbox {
 public:
  Outbox(OfiEndpoint& endpoint, std::size_t frame_size);

  /// Sends as many of the packets as fit in one frame, and says how many: 0 where there is no room.
  std::size_t send(Addressee& to, const FrameHead& head, std::span<const Packet> packets);
  /// The payload must fit in a frame. False where there is no room.
  bool send_tagged(Addressee& to, const MatchBits& bits, const TaggedHead& head,
                   const View& payload);

 private:
  struct Send final : Operation {
    explicit Send(Outbox& owner);
    void on_done(const fi_cq_tagged_entry& completion) override;
    void on_failed(int error) override;

    Outbox& outbox;
    FrameBuffer buffer;
    Addressee* to = nullptr;
  };

  template <class Write, class Inject, class Post>
  bool transmit(Addressee& to, std::size_t size, Write write, Inject inject, Post post);

  OfiEndpoint& endpoint_;
  std::size_t frame_size_;
  /// As long as the longest frame that is injected.
  std::vector<std::byte> short_frame_;
  Pool<Send> sends_;
};

}  // namespace weft::impl

// The sends to one peer that its connection had no room for, or has not yet finished with.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/completion.hpp"
#include "base/queue.hpp"
#include "endpoint/active_message.hpp"

namespace weft::impl {

/// Each lane keeps its order. The bulk lane goes only when the other is empty, so that a long
/// stream holds up neither envelopes nor the handshakes of other messages.
enum class Lane : bool { priority, bulk };

struct PendingSend {
  static constexpr std::size_t longest_copy = 48;

  /// One packet. A payload of more than `longest_copy` bytes must stay until the completion.
  static PendingSend packet(const Header& header, const View& payload, Completion done = {});
  /// Packets of up to `packet_size` bytes. Each one's offset is added to the header's value.
  static PendingSend stream(const Header& header, const View& data, std::size_t packet_size,
                            Completion done);

  /// Becomes such a packet, whatever it was.
  void assign(const Header& packet, const View& payload, Completion completion);

  Header header;
  /// The payload, unless `borrowed` has it.
  std::array<std::byte, longest_copy> copied{};
  View borrowed;
  /// 0 for one packet.
  std::size_t packet_size = 0;
  /// How much of a stream has been posted.
  std::size_t posted = 0;
  /// Called once the send will arrive even if this process polls no more, or has failed.
  Completion done;
};

class Backlog {
 public:
  /// Counts the sends of the bulk lane, from 1.
  using Number = std::uint64_t;

  [[nodiscard]] bool is_empty() const {
    return lanes_[0].empty() && lanes_[1].empty() && draining_.empty();
  }
  [[nodiscard]] std::size_t size_of(Lane lane) const { return lanes_[index_of(lane)].size(); }
  /// Whether a part of that send has yet to be posted.
  [[nodiscard]] bool is_pending(Number number) const { return number > bulk_posted(); }

  /// In place, since each of a burst of short sends comes here.
  void add_priority(const Header& header, const View& payload, Completion done) {
    lanes_[index_of(Lane::priority)].push_slot().assign(header, payload, done);
  }
  void add_priority(const PendingSend& send) { lanes_[index_of(Lane::priority)].push(send); }
  Number add_bulk(const PendingSend& send);
  /// For a send that skipped the queue: calls `done` once all posted so far is locally complete.
  void add_draining(const Connection& connection, Completion done);
  /// Puts a bare header in the place of what is left of a pending send. Its completion stays.
  void replace(Number number, const Header& header);

  /// Posts what there is room for, and says whether anything moved. `batch` is scratch memory.
  /// Completions may add sends, and must not flush.
  bool flush(Connection& connection, const Connection::Limits& limits, std::vector<Packet>& batch);
  /// Completes every send as failed.
  void fail();

 private:
  struct Draining {
    std::uint64_t mark = 0;
    Completion done;
  };

  static std::size_t index_of(Lane lane) { return static_cast<std::size_t>(lane); }
  [[nodiscard]] Number bulk_posted() const { return bulk_added_ - size_of(Lane::bulk); }
  void fill_batch(Lane lane, const Connection::Limits& limits, std::vector<Packet>& batch);
  void end_first(Lane lane, const Connection& connection, const Connection::Limits& limits);

  std::array<Queue<PendingSend>, 2> lanes_;
  /// Posted, but not locally complete: the connection moves them only while this process polls.
  Queue<Draining> draining_;
  Number bulk_added_ = 0;
};

}  // namespace weft::impl

// Posts remote memory's packets to one peer, in order, and holds those that the link has no room
// for.
#pragma once

#include <cstdint>
#include <vector>

#include "base/queue.hpp"
#include "remote/packets.hpp"

namespace weft::impl::remote {

struct Entry;

/// A packet, and the data that follows it in as many more as it takes.
struct Parcel {
  Header header;
  /// As much of it travels as the header says.
  Body body;
  View data;
  /// The exposure that it answers for, or null.
  Entry* entry = nullptr;
  /// Its operation ends when it has gone.
  bool ends_operation = false;
};

class Courier {
 public:
  Courier(Link& link, const Link::Limits& limits) : link_{link}, limits_{limits} {}

  /// Returns its number.
  std::uint64_t add(const Parcel& parcel) {
    parcels_.push(parcel);
    return ++added_;
  }
  [[nodiscard]] bool is_posting(std::uint64_t number) const {
    return number > added_ - parcels_.size();
  }
  /// Posts what it can, and says whether there was any. Parcels that will arrive without further
  /// polls are moved to `gone`.
  bool flush(Queue<Parcel>& gone);
  [[nodiscard]] bool is_empty() const { return parcels_.empty() && leaving_.empty(); }
  [[nodiscard]] bool has_backlog() const { return !parcels_.empty(); }

  /// What has not yet gone of this exposure's data and keys never will, and their origins are told
  /// so. Returns the tickets that the keys were for.
  std::vector<Ticket> recall(const Entry& entry);
  /// Moves every parcel to `dropped`.
  void give_up(Queue<Parcel>& dropped);

 private:
  struct Leaving {
    Parcel parcel;
    std::uint64_t mark = 0;
  };

  void fill_batch();
  void note_posted(const Packet& packet, Queue<Parcel>& gone);

  Link& link_;
  Link::Limits limits_;
  Queue<Parcel> parcels_;
  std::uint64_t added_ = 0;
  /// Of the first parcel: whether its own packet has been posted, and how much of its data.
  bool has_begun_ = false;
  std::size_t posted_ = 0;
  Queue<Leaving> leaving_;
  std::vector<Packet> batch_;
};

}  // namespace weft::impl::remote

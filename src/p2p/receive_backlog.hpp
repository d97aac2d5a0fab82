// Receives in the order of their posting, of which any may leave. It allocates only to grow.
#pragma once

#include <boost/intrusive/set.hpp>

#include "base/pool.hpp"
#include "p2p/request.hpp"

namespace weft::impl {

// Not a map on a `std::pmr` pool, which in libstdc++ 12 crashes where memory runs out.
class ReceiveBacklog {
 public:
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] Request& oldest() const { return *entries_.begin()->receive; }

  void add(Request& latest) {
    Entry& entry = pool_.take();
    entry.posted_at = latest.posted_at;
    entry.receive = &latest;
    entries_.push_back(entry);
  }
  /// It need not be here.
  void remove(const Request& receive) {
    entries_.erase_and_dispose(Entry{.posted_at = receive.posted_at},
                               [this](Entry* entry) { pool_.give_back(*entry); });
  }

 private:
  struct Entry {
    bool operator<(const Entry& other) const { return posted_at < other.posted_at; }

    std::uint64_t posted_at = 0;
    Request* receive = nullptr;
    boost::intrusive::set_member_hook<> hook;
  };
  using Hook =
      boost::intrusive::member_hook<Entry, boost::intrusive::set_member_hook<>, &Entry::hook>;

  Pool<Entry> pool_;
  boost::intrusive::set<Entry, Hook> entries_;
};

}  // namespace weft::impl

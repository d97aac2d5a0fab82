// Rings the doorbells of several of a node's members, at a cost that follows those who sleep.
#pragma once

#include <boost/container/small_vector.hpp>

#include "transport/shm/node.hpp"

namespace weft::impl {

class Doorbells {
 public:
  Doorbells(const Node& node, const Group& members);

  /// As `Doorbell::ring`, or with a sequentially consistent order as `ring_in_order`.
  void ring(std::memory_order order = std::memory_order_relaxed) const {
    for (const Word& word : words_) {
      if ((word.sleepers->load(order) & word.members) != 0) [[unlikely]] {
        wake(word);
      }
    }
  }

 private:
  /// Stands for 64 members of the node, from `first` on.
  struct Word {
    std::atomic<std::uint64_t>* sleepers;
    std::uint64_t members;
    Node::Member* first;
  };

  static void wake(const Word& word);

  boost::container::small_vector<Word, 1> words_;
};

}  // namespace weft::impl

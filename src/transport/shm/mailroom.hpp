// What the senders to one context of a process share, in the node's table: where their channels
// are, which of those have news, and on a large node the chunks for their long payloads.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>
#include <span>

#include "transport/shm/shared_file.hpp"

namespace weft::impl {

constexpr std::size_t words_for_bits(std::size_t bits) { return (bits + 63) / 64; }

/// A view. Senders are named by their local ranks, and zeroed bytes are a valid start.
class Mailroom {
 public:
  static constexpr std::uint32_t chunks = 16;

  static std::size_t size_for(std::size_t members) {
    return round_up(sizeof(Head) + (words_for_bits(members) + members) * sizeof(Word), line_pair);
  }
  Mailroom(std::byte* memory, std::size_t members)
      : head_{reinterpret_cast<Head*>(memory)},
        news_{reinterpret_cast<Word*>(head_ + 1), words_for_bits(members)} {}

  /// The sender sets this before its first `add_news`.
  [[nodiscard]] std::atomic<FileOffset>& channel_of(std::size_t sender) const {
    return news_.data()[news_.size() + sender];
  }

  /// Asks the receiver to poll this sender's channel.
  void add_news(std::size_t sender) const {
    news_[sender / 64] |= std::uint64_t{1} << sender % 64;
    mark_news();
  }
  [[nodiscard]] bool has_news() const { return head_->has_news.load(std::memory_order_relaxed); }
  void take_news(auto visit) const {
    head_->has_news = false;
    for (std::size_t word = 0; word < news_.size(); ++word) {
      for (auto bits = news_[word] != 0 ? news_[word].exchange(0) : 0; bits != 0;
           bits &= bits - 1) {
        visit(word * 64 + std::countr_zero(bits));
      }
    }
  }

  /// The latest channel that a guest has announced, or 0. Each names the one before it.
  [[nodiscard]] std::atomic<FileOffset>& guests_news() const { return head_->guests_news; }
  /// After a change to that.
  void mark_news() const { head_->has_news = true; }

  /// Which of a peer's exposures the mailroom's owner is copying to or from, or 0.
  [[nodiscard]] std::atomic<FileOffset>& region_in_use() const { return head_->region_in_use; }

  /// Where the chunks lie in the node's file, or 0 until somebody needs them.
  [[nodiscard]] std::atomic<FileOffset>& chunks_offset() const { return head_->chunks_offset; }
  /// The lowest free chunk, so that few pages are touched. Without one, `free_chunk` will say so.
  [[nodiscard]] std::optional<std::uint32_t> take_chunk() const {
    std::uint32_t taken = head_->taken_chunks.load(std::memory_order_relaxed);
    while (true) {
      const auto chunk = std::min<std::uint32_t>(std::countr_one(taken), chunks);
      const std::uint32_t wanted = taken | 1U << chunk;  // the bit past the chunks is `has_waiter`
      if (wanted == taken || head_->taken_chunks.compare_exchange_weak(taken, wanted)) {
        return chunk < chunks ? std::optional{chunk} : std::nullopt;
      }
    }
  }
  /// Says whether a sender has found no chunk since the last call.
  [[nodiscard]] bool free_chunk(std::uint32_t chunk) const {
    return (head_->taken_chunks.fetch_and(~(1U << chunk | has_waiter)) & has_waiter) != 0;
  }

 private:
  using Word = std::atomic<std::uint64_t>;
  static constexpr std::uint32_t has_waiter = 1U << chunks;

  struct Head {
    alignas(line_pair) std::atomic<bool> has_news;
    std::atomic<FileOffset> chunks_offset;
    std::atomic<FileOffset> guests_news;
    alignas(line_pair) std::atomic<std::uint32_t> taken_chunks;
    alignas(cache_line) std::atomic<FileOffset> region_in_use;
  };

  Head* head_;
  std::span<Word> news_;
};

}  // namespace weft::impl

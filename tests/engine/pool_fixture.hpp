#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <optional>

#include "base/settings.hpp"
#include "comm/construction.hpp"
#include "comm/fixtures.hpp"
#include "comm/job_state.hpp"
#include "comm/memory_pool.hpp"

namespace weft::impl {

using Word = std::uint64_t;

/// The processor can read a write-only mapping, but CMA cannot.
enum class Home : std::uint8_t {
  pool,
  heap,
  pool_with_gaps,
  heap_with_gaps,
  fresh_span,
  write_only
};

/// Words, with a blank one after each if it has gaps, and blanks at both ends.
class Words {
 public:
  static constexpr Word blank = 0xdeadbeefdeadbeef;

  Words(std::size_t count, Home home)
      : count_{count},
        stride_(home == Home::pool_with_gaps || home == Home::heap_with_gaps ? 2 : 1),
        type_{resized(predefined(Element::uint64), 0, stride_ * std::ptrdiff_t{sizeof(Word)})},
        memory_{allocate(count * stride_ + 2, home)} {
    std::ranges::fill(memory_, blank);
  }

  [[nodiscard]] const Datatype& type() const { return *type_; }
  [[nodiscard]] View view(std::size_t count) const { return type_->view(&memory_[1], count); }
  [[nodiscard]] View view() const { return view(count_); }

  using Contents = std::function<Word(std::size_t)>;
  void fill(const Contents& word_at) {
    for (std::size_t index = 0; index < count_; ++index) at(index) = word_at(index);
  }
  /// Whether it starts with so many of these, and all blanks are still there.
  [[nodiscard]] testing::AssertionResult holds(const Contents& word_at, std::size_t count) const {
    for (std::size_t index = 0; index < count_; ++index) {
      if ((index < count && at(index) != word_at(index)) ||
          (stride_ == 2 && (&at(index))[1] != blank)) {
        return testing::AssertionFailure() << "word " << index << " or its gap is wrong";
      }
    }
    if (memory_.front() == blank && memory_.back() == blank) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "a word beyond the buffer was written";
  }
  [[nodiscard]] testing::AssertionResult holds(const Contents& word_at) const {
    return holds(word_at, count_);
  }

 private:
  [[nodiscard]] Word& at(std::size_t index) const { return memory_[1 + index * stride_]; }

  std::span<Word> allocate(std::size_t words, Home home) {
    if (home == Home::heap || home == Home::heap_with_gaps) return heap_ = std::vector<Word>(words);
    if (home == Home::write_only) {
      const std::size_t size = words * sizeof(Word);
      void* const start = ::mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      mapping_ = {static_cast<std::byte*>(start), Unmap{size}};
      return {static_cast<Word*>(start), words};
    }
    if (home == Home::fresh_span) {
      job_state().node.reserve(std::size_t{1} << 30);
      fresh_.emplace(job_state().node, words * sizeof(Word));
    } else {
      block_.reset(pool_allocate(words * sizeof(Word)));
    }
    return {reinterpret_cast<Word*>(fresh_ ? fresh_->bytes().data() : block_.get()), words};
  }

  std::size_t count_;
  std::uint8_t stride_;
  Ref<const Datatype> type_;
  std::vector<Word> heap_;
  PoolBlock block_;
  Mapping mapping_;
  std::optional<MappedMemory> fresh_;
  std::span<Word> memory_;
};

/// While it lives, this process has too little address space left to map a span of the node's file.
class AddressShortage {
 public:
  AddressShortage() {
    std::size_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages;
    ::getrlimit(RLIMIT_AS, &before_);
    const rlimit scarce{pages * ::getpagesize() + (48 << 20), before_.rlim_max};
    EXPECT_EQ(::setrlimit(RLIMIT_AS, &scarce), 0);
    EXPECT_EQ(job_state().node.spans().get({FileOffset{1} << 45, 64 << 20}), nullptr);
  }
  ~AddressShortage() { ::setrlimit(RLIMIT_AS, &before_); }
  AddressShortage(const AddressShortage&) = delete;
  AddressShortage& operator=(const AddressShortage&) = delete;

 private:
  rlimit before_{};
};

inline bool shares_memory_with(Process peer) {
  return !settings().is_all_network() && job_state().node.members().contains(peer);
}

}  // namespace weft::impl

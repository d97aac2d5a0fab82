// Long reads of peers' memory, put off to the end of a poll so that several threads can share them.
#pragma once

#include <vector>

#include "base/crew.hpp"
#include "message/request.hpp"

namespace weft::impl {

class SharedReads final : Crew::Work {
 public:
  struct Read {
    Request* receive;
    Link* link;
    RemoteAddress from;
    std::size_t size;
    bool has_succeeded = false;
  };

  void add(const Read& read) { reads_.push_back(read); }
  [[nodiscard]] bool empty() const { return reads_.empty(); }

  /// Does them all, and then calls `on_end` with each. That must not add any.
  template <class OnEnd>
  void run(Crew& crew, const OnEnd& on_end) {
    crew.share(*this, reads_.size());
    for (const Read& read : reads_) on_end(read);
    reads_.clear();
  }

 private:
  void run_piece(std::size_t index) noexcept override {
    Read& read = reads_[index];
    read.has_succeeded = read.link->read(read.from, {read.receive->data.base, read.size});
  }

  std::vector<Read> reads_;
};

}  // namespace weft::impl

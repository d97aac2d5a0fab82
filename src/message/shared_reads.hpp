// Long reads of peers' memory, put off to the end of a poll so that several threads can share them.
#pragma once

#include <vector>

#include "base/crew.hpp"
#include "message/request.hpp"

namespace weft::impl {

/// The first `size` bytes of a message, which its receiver reads by itself.
struct OwnShare {
  Request* receive = nullptr;
  std::size_t size = 0;
  /// The sender's buffer, if this process has it mapped. Else `link` reads it from `address`.
  const std::byte* mapped = nullptr;
  Link* link = nullptr;
  RemoteAddress address = 0;
  bool has_succeeded = false;

  void read() {
    if (mapped != nullptr) copy(receive->data, View::of(mapped, size));
    has_succeeded = mapped != nullptr || link->read(address, {receive->data.base, size});
  }
};

class SharedReads final : Crew::Work {
 public:
  void add(const OwnShare& share) { shares_.push_back(share); }
  [[nodiscard]] bool empty() const { return shares_.empty(); }

  /// Does them all, and then calls `on_end` with each. That must not add any.
  template <class OnEnd>
  void run(Crew& crew, const OnEnd& on_end) {
    crew.share(*this, shares_.size());
    for (const OwnShare& share : shares_) on_end(share);
    shares_.clear();
  }

 private:
  void run_piece(std::size_t index) noexcept override { shares_[index].read(); }

  std::vector<OwnShare> shares_;
};

}  // namespace weft::impl

#pragma once

namespace weft::detail {

/// Lets the library reach what the public classes keep from their users.
struct Access {
  template <class Buffer>
  static auto operand(const Buffer& buffer) {
    return buffer.operand();
  }
  template <class Holder>
  static const auto& shape(const Holder& holder) {
    return holder.shape_;
  }
  template <class Future>
  static auto& request(Future& future) {
    return future.request_;
  }
  template <class Handle>
  static auto& state(Handle& handle) {
    return handle.state_;
  }
};

}  // namespace weft::detail

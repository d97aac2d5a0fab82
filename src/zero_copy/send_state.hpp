// A message as the rank that sent it sees it. All of it needs the home context entered.
#pragma once

#include <list>

#include "comm/calls/requests.hpp"
#include "zero_copy/buffer_sender.hpp"

namespace weft::impl::lending {

class Dispatcher;

class SendState final : public BufferSender {
 public:
  using OnFree = detail::Callable<void()>;

  SendState(Dispatcher& dispatcher, std::uint64_t number)
      : dispatcher_{dispatcher}, number_{number} {}

  /// Fails if a buffer's mode cannot be had.
  void expose(const detail::Invocation& invocation);
  /// Returns null if the message is detached.
  Request* send(const detail::Invocation& invocation, OnFree on_free, bool is_detached);
  [[nodiscard]] bool has_request(const Request& request) const { return request_ == &request; }
  /// Says whether nobody can read the buffers any more. A receiver that has not pulled them fails.
  bool try_withdraw();

  /// Its place in the dispatcher's list.
  std::list<SendState>::iterator position;
  /// Its part of the dispatcher's backlog.
  std::size_t weight = 0;

 private:
  void on_freed() override;
  void call_back();
  void on_all_handled() override;
  void settle();

  Dispatcher& dispatcher_;
  std::uint64_t number_;
  Request* request_ = nullptr;
  OnFree on_free_;
  bool is_calling_back_ = false;
};

}  // namespace weft::impl::lending

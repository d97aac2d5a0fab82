// A message as the rank that sent it sees it. All of it needs the home context entered.
#pragma once

#include <list>

#include "core/lending/lender.hpp"
#include "core/requests.hpp"

namespace weft::impl::lending {

class Dispatcher;

class Loan final : public Lender {
 public:
  using OnFree = detail::Callable<void()>;

  Loan(Dispatcher& dispatcher, std::uint64_t number) : dispatcher_{dispatcher}, number_{number} {}

  /// Fails if a buffer's mode cannot be had.
  void expose(const detail::Invocation& invocation);
  /// Returns null if it is detached.
  Request* send(const detail::Invocation& invocation, OnFree on_free, bool is_detached);
  [[nodiscard]] bool has_request(const Request& request) const { return request_ == &request; }
  /// Says whether nobody can read its buffers any more. A receiver that has yet to, fails.
  bool try_withdraw();

  /// Its place in the dispatcher's list.
  std::list<Loan>::iterator position;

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

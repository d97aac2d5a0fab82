#include "zero_copy/send_state.hpp"

#include <algorithm>

#include "zero_copy/dispatcher.hpp"
#include "zero_copy/home.hpp"
#include "zero_copy/registration.hpp"

namespace weft::impl::lending {

void SendState::expose(const detail::Invocation& invocation) {
  for (std::size_t index = 0; index < invocation.buffer_count; ++index) {
    const detail::LentBytes lent = invocation.lent_at(invocation.buffers, index);
    exposures.push_back(expose_for_message(lent.bytes, lent.registration, rma::Permission::read));
  }
}

Request* SendState::send(const detail::Invocation& invocation, OnFree on_free, bool is_detached) {
  const Communicator& ranks = dispatcher_.ranks();
  const bool is_broadcast = invocation.target == no_rank;
  using enum RendezvousRequest::Kind;
  const std::span arguments = invocation.arguments;
  RendezvousRequest rts{
      {invocation.type, ranks.rank(), is_broadcast ? broadcast : single,
       static_cast<std::uint32_t>(arguments.size()), invocation.buffer_count, number_},
      {arguments.begin(), arguments.end()}};
  // A broadcast's root is one more leaf of its own tree.
  std::vector<Process> receivers;
  if (is_broadcast) receivers = dispatcher_.children_under(ranks.rank());
  receivers.push_back(ranks.group()[is_broadcast ? ranks.rank() : invocation.target]);

  on_free_ = std::move(on_free);
  sink = invocation.sink;
  if (!is_detached) {
    request_ = &begin_request({.source = invocation.target}, Request::Kind::active_message);
  }
  send_rts(rts, receivers, dispatcher_.key());
  return request_;
}

bool SendState::try_withdraw() {
  return std::ranges::all_of(exposures, &rma::Exposed::try_withdraw);
}

void SendState::on_freed() {
  if (on_free_) call_back();
  dispatcher_.release_own_handler(number_);
}

void SendState::call_back() {
  is_calling_back_ = true;
  dispatcher_.callbacks().add([this, on_free = std::exchange(on_free_, {})] {
    on_free();
    const auto entered = home().enter();
    is_calling_back_ = false;
    if (!awaits_acks()) settle();
    home().wake_other_threads();
  });
}

void SendState::on_all_handled() {
  if (request_ == nullptr && first_error) dispatcher_.note_detached_failure(first_error);
  // A thread that waits for the request runs no callback of `CallbackPlace::progress`.
  if (!is_calling_back_ || dispatcher_.callbacks().place() == CallbackPlace::progress) settle();
}

void SendState::settle() {
  if (request_ != nullptr) end_request(*std::exchange(request_, nullptr), first_error);
  if (!is_calling_back_) dispatcher_.retire(*this);
}

}  // namespace weft::impl::lending

// Recovering from the loss of a rank.
#include "comm/recovery.hpp"

#include <weft/communicator.hpp>

#include <climits>

#include "api/edge.hpp"
#include "comm/calls/requests.hpp"

namespace weft {
namespace {

Request in_background(impl::Request& started, const char* call) {
  impl::leave_to_engine(started);
  return detail::wrap(&started, call, detail::Form::nonblocking);
}

}  // namespace

std::vector<Rank> Communicator::lost() const {
  return detail::as_call("lost", [&] {
    const impl::Communicator& core = detail::core_of(*this);
    std::vector<Rank> ranks;
    for (const impl::Process process : impl::lost_in(core).members()) {
      ranks.push_back(core.group().rank_of(process).value_or(no_rank));
    }
    return ranks;
  });
}

int Communicator::acknowledge_losses() const {
  return detail::as_call("acknowledge_losses",
                         [&] { return impl::acknowledge_losses(detail::core_of(*this), INT_MAX); });
}

void Communicator::revoke() const {
  detail::as_call("revoke", [&] { impl::revoke(detail::core_of(*this)); });
}

bool Communicator::is_revoked() const {
  return detail::as_call("is_revoked", [&] { return detail::core_of(*this).failure.is_revoked(); });
}

void Communicator::agree(int& flags) const {
  detail::as_call("agree", [&] {
    impl::wait_and_finish(impl::start_agreement(detail::core_of(*this), flags));
  });
}

Request Communicator::iagree(int& flags) const {
  return detail::as_call("iagree", [&] {
    return in_background(impl::start_agreement(detail::core_of(*this), flags), "iagree");
  });
}

Communicator Communicator::shrink() const {
  return detail::as_call("shrink",
                         [&] { return detail::wrap(impl::shrink(detail::core_of(*this))); });
}

Request Communicator::ishrink(Communicator& survivors) const {
  return detail::as_call("ishrink", [&] {
    const auto deliver = [&survivors](impl::CommunicatorPtr made) {
      survivors = detail::wrap(std::move(made));
    };
    return in_background(impl::start_shrink(detail::core_of(*this), deliver), "ishrink");
  });
}

}  // namespace weft

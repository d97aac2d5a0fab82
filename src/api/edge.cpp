#include "api/edge.hpp"

#include <exception>
#include <utility>

namespace weft::detail {

void rethrow_from(const char* call, const Error& error) {
  if (!impl::is_in_job()) fail(error.code(), "weft::{}: {}", call, error.what());
  fail(error.code(), "weft::{} on rank {}: {}", call, impl::own_process(), error.what());
}

Communicator wrap(impl::CommunicatorPtr core) {
  Communicator made;
  if (impl::Communicator* const held = core.get()) {
    Access::state(made) = {held, new Ownership{std::move(core)}, held->rank(), held->size()};
  }
  return made;
}

Request wrap(impl::Request* core, const char* call, Form form) {
  Request made;
  Access::state(made) = {.core = core,
                         .call = call,
                         .exceptions = core != nullptr ? std::uncaught_exceptions() : 0,
                         .active = form != Form::persistent,
                         .persistent = form == Form::persistent};
  return made;
}

}  // namespace weft::detail

#include <weft/dispatcher.hpp>

#include "api/edge.hpp"
#include "zero_copy/dispatcher.hpp"

namespace weft {
namespace detail {
namespace {

Landing& existing_landing(const Delivered& message, std::size_t index) {
  if (index >= message.buffers.size()) {
    fail(Errc::argument, "there is no buffer {}: the message has {}", index,
         message.buffers.size());
  }
  return message.buffers[index];
}

}  // namespace

Landing& landing_at(const char* call, const Delivered& message, std::size_t index) {
  return as_call(call, [&]() -> Landing& { return existing_landing(message, index); });
}

void choose_landing(const Delivered& message, std::size_t index, std::span<std::byte> memory,
                    Registration registration) {
  as_call("Announcement::receive_into", [&] {
    Landing& landing = existing_landing(message, index);
    if (memory.size() != landing.bytes) {
      fail(Errc::count, "buffer {} has {} bytes, but the memory for it has {}", index,
           landing.bytes, memory.size());
    }
    landing = {memory.data(), memory.size(), registration, Landing::Owner::program};
  });
}

Landing take_landing(const Delivered& message, std::size_t index) {
  return as_call("Delivery::take", [&] {
    Landing& landing = existing_landing(message, index);
    if (landing.owner != Landing::Owner::weft) {
      fail(Errc::buffer,
           "buffer {} is the program's already: its post hook chose it, or it was taken", index);
    }
    landing.owner = Landing::Owner::program;
    return landing;
  });
}

}  // namespace detail

Dispatcher::Dispatcher(const Communicator& communicator, RunIn place) {
  detail::as_call("Dispatcher", [&] {
    core_.reset(
        new impl::lending::Dispatcher{detail::core_of(communicator), detail::core_of(place)});
  });
}

void Dispatcher::Close::operator()(impl::lending::Dispatcher* core) const noexcept {
  const impl::InCall in_call{impl::Activity::cxx_call,
                             {"~Dispatcher", __builtin_return_address(0)}};
  delete core;
}

impl::lending::Dispatcher& Dispatcher::core() const {
  detail::require_job();
  if (!core_) impl::fail(Errc::communicator, "the dispatcher is empty: moved from, or never made");
  return *core_;
}

void Dispatcher::add_handlers(const detail::Handlers& handlers) {
  detail::as_call("Dispatcher::add", [&] { core().add(handlers); });
}

Request Dispatcher::start_invoke(const detail::Invocation& invocation, OnFree on_free,
                                 bool is_detached) {
  const char* const call = is_detached ? "Dispatcher::invoke_detached" : "Dispatcher::invoke";
  return detail::as_call(call, [&] {
    const int ranks = core().ranks().size();
    if (invocation.target < 0 || invocation.target >= ranks) {
      impl::fail(Errc::rank, "the target is {}, but there are {} ranks", invocation.target, ranks);
    }
    OnAllFree for_each;
    if (on_free) {
      for_each = [on_free = std::move(on_free), count = invocation.buffer_count] {
        for (std::size_t index = 0; index < count; ++index) on_free(index);
      };
    }
    impl::Request* const request = core().send(invocation, std::move(for_each), is_detached);
    return detail::wrap(request, call, detail::Form::nonblocking);
  });
}

Request Dispatcher::start_broadcast(const detail::Invocation& invocation, OnAllFree on_free) {
  const char* const call = "Dispatcher::broadcast";
  return detail::as_call(call, [&] {
    impl::Request* const request = core().send(invocation, std::move(on_free), false);
    return detail::wrap(request, call, detail::Form::nonblocking);
  });
}

void Dispatcher::throttle() {
  detail::as_call("Dispatcher::throttle", [&] { core().throttle(); });
}

void Dispatcher::drain() {
  detail::as_call("Dispatcher::drain", [&] { core().drain(); });
}

}  // namespace weft

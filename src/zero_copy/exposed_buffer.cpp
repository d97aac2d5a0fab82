#include "zero_copy/exposed_buffer.hpp"

#include "comm/job.hpp"
#include "zero_copy/home.hpp"
#include "zero_copy/registration.hpp"

namespace weft::impl::lending {

ExposedBuffer::ExposedBuffer(std::span<const std::byte> memory, Options options)
    : memory_{memory},
      on_read_{std::move(options.on_read)},
      on_written_{std::move(options.on_written)} {
  if (on_read_ || on_written_) callbacks_.emplace(options.place, "Exposure");
  const auto entered = home().enter();
  rma::Exposed exposed = expose_in_mode(
      memory, options.registration,
      {.permission = options.permission,
       .value = options.value,
       .completion_handler = callbacks_ ? static_cast<RemoteCompletionHandler*>(this) : nullptr,
       .deregisters = options.deregisters,
       .updates_wake = options.updates_wake});
  progress_reference_.emplace(home());
  descriptor_ = exposed.descriptor();
  exposed_ = std::move(exposed);
}

void ExposedBuffer::withdraw() {
  is_withdrawn_ = true;
  if (is_in_job()) {
    wait_until([&] {
      const auto entered = home().enter();
      return exposed_.try_withdraw();
    });
  }
  {
    const auto entered = home().enter();
    exposed_ = {};
    progress_reference_.reset();
  }
  if (callbacks_) callbacks_->finish();
}

void ExposedBuffer::fail_as_empty() {
  fail(Errc::buffer, "the exposure is empty: withdrawn, or moved from");
}

rma::Exposed& ExposedBuffer::open_exposure() {
  if (!exposed_) fail_as_empty();
  return exposed_;
}

bool ExposedBuffer::is_registered() {
  const auto entered = home().enter();
  return open_exposure().is_registered();
}

void ExposedBuffer::register_now() {
  const auto entered = home().enter();
  register_or_fail(open_exposure());
}

void ExposedBuffer::deregister() {
  const auto entered = home().enter();
  open_exposure().deregister();
}

void ExposedBuffer::set_mode(weft::Registration mode, bool deregisters) {
  const auto entered = home().enter();
  change_mode(open_exposure(), memory_, mode, deregisters);
}

void ExposedBuffer::on_used(rma::Permission use, const rma::RemoteRange& range) {
  const Listener& listener = use == rma::Permission::read ? on_read_ : on_written_;
  if (!listener || !callbacks_) return;
  // The callback holds a copy of the listener, which may destroy this very exposure.
  callbacks_->add(
      [listener, part = descriptor_.part(range.offset, range.length)] { listener(part); });
}

}  // namespace weft::impl::lending

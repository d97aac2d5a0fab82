#include "core/lending/exposed_buffer.hpp"

#include "core/job.hpp"
#include "core/lending/home.hpp"
#include "core/lending/registration.hpp"
#include "core/lending/relay.hpp"

namespace weft::impl::lending {

ExposedBuffer::ExposedBuffer(std::span<const std::byte> memory, Options options)
    : memory_{memory},
      on_read_{std::move(options.on_read)},
      on_written_{std::move(options.on_written)} {
  if (on_read_ || on_written_) errands_.emplace(options.place, "Exposure");
  const auto entered = home().enter();
  open_relay();
  remote::Exposed exposed =
      expose_in_mode(memory, options.registration,
                     {.permission = options.permission,
                      .value = options.value,
                      .witness = errands_ ? static_cast<Witness*>(this) : nullptr,
                      .deregisters = options.deregisters,
                      .updates_wake = options.updates_wake});
  service_.emplace(home());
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
    service_.reset();
  }
  if (errands_) errands_->finish();
}

void ExposedBuffer::fail_as_empty() {
  fail(Errc::buffer, "the exposure is empty: withdrawn, or moved from");
}

remote::Exposed& ExposedBuffer::open_exposure() {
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

void ExposedBuffer::on_used(remote::Permission use, const remote::Claim& claim) {
  const Listener& listener = use == remote::Permission::read ? on_read_ : on_written_;
  if (!listener || !errands_) return;
  // It holds a copy of the listener, which may destroy this very exposure.
  errands_->add(
      [listener, part = descriptor_.part(claim.offset, claim.length)] { listener(part); });
}

}  // namespace weft::impl::lending

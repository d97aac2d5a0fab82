#include <weft/exposure.hpp>

#include "api/edge.hpp"
#include "api/remote_edge.hpp"
#include "zero_copy/exposed_buffer.hpp"

namespace weft::detail {
namespace {

using impl::lending::ExposedBuffer;

impl::rma::Permission checked_permission(Permission permission) {
  if (permission < Permission::read || permission > Permission::read_write) {
    fail(Errc::argument, "{} is not a permission", static_cast<int>(permission));
  }
  return static_cast<impl::rma::Permission>(permission);
}

ExposedBuffer::Listener listener_of(Callable<void(const DescriptorState&)> callback) {
  if (!callback) return {};
  return [callback = std::move(callback)](const impl::rma::Descriptor& part) {
    callback(state_of(part));
  };
}

template <class Action>
decltype(auto) on_exposure(const char* call, ExposedBuffer* core, const Action& action) {
  return as_call(call, [&] {
    require_job();
    if (core == nullptr || core->is_withdrawn()) ExposedBuffer::fail_as_empty();
    return action(*core);
  });
}

}  // namespace

DescriptorState part_of(const DescriptorState& whole, std::size_t first, std::size_t count,
                        std::size_t value_size) {
  return as_call("Descriptor::part", [&] {
    const std::size_t size = whole.bytes / value_size;
    if (!impl::rma::lies_within(first, count, size)) {
      fail(Errc::argument, "{} values from index {} on reach past a descriptor of {}", count, first,
           size);
    }
    return state_of(core_of(whole).part(first * value_size, count * value_size));
  });
}

DescriptorState limited_to(const DescriptorState& whole, Permission less) {
  return as_call("Descriptor::limited_to",
                 [&] { return state_of(core_of(whole).limited_to(checked_permission(less))); });
}

AnyExposure::AnyExposure(std::span<const std::byte> memory, bool is_const, Permission permission,
                         ExposeOptionsFor<DescriptorState> options) {
  as_call("expose", [&] {
    require_job();
    const impl::rma::Permission given = checked_permission(permission);
    if (is_const && permission != Permission::read) {
      fail(Errc::buffer, "const data can be exposed only with Permission::read");
    }
    core_ = new ExposedBuffer{memory,
                              {.permission = given,
                               .registration = options.registration,
                               .deregisters = options.deregister_after_transfer,
                               .value = options.value,
                               .place = core_of(options.place),
                               .on_read = listener_of(std::move(options.on_read)),
                               .on_written = listener_of(std::move(options.on_written))}};
  });
}

AnyExposure::~AnyExposure() {
  withdraw();
  delete core_;
}

AnyExposure::operator bool() const { return core_ != nullptr && !core_->is_withdrawn(); }

void AnyExposure::withdraw() noexcept {
  if (core_ == nullptr) return;
  const impl::InCall in_call{impl::Activity::cxx_call,
                             {"Exposure::withdraw", __builtin_return_address(0)}};
  core_->withdraw();
}

DescriptorState AnyExposure::state() const {
  return on_exposure("Exposure::descriptor", core_,
                     [](const ExposedBuffer& core) { return state_of(core.descriptor()); });
}

bool AnyExposure::is_registered() const {
  return on_exposure("Exposure::is_registered", core_,
                     [](ExposedBuffer& core) { return core.is_registered(); });
}

void AnyExposure::register_now() {
  on_exposure("Exposure::register_now", core_, [](ExposedBuffer& core) { core.register_now(); });
}

void AnyExposure::deregister() {
  on_exposure("Exposure::deregister", core_, [](ExposedBuffer& core) { core.deregister(); });
}

void AnyExposure::set_mode(Registration registration, bool deregister_after_transfer) {
  on_exposure("Exposure::set_mode", core_,
              [&](ExposedBuffer& core) { core.set_mode(registration, deregister_after_transfer); });
}

}  // namespace weft::detail

// Memory that a user has exposed. The engine answers for it while its owner is away. No context may
// be held in any of these calls.
#pragma once

#include <atomic>
#include <optional>
#include <span>

#include <weft/descriptor.hpp>

#include "core/lending/errands.hpp"
#include "engine/service.hpp"
#include "remote/exposed.hpp"

namespace weft::impl::lending {

class ExposedBuffer final : remote::Witness {
 public:
  /// It is given the part that was used.
  using Listener = detail::Callable<void(const remote::Descriptor&)>;

  struct Options {
    remote::Permission permission{};
    weft::Registration registration{};
    bool deregisters = false;
    bool updates_wake = false;
    std::uint64_t value = 0;
    CallbackPlace place{};
    Listener on_read;
    Listener on_written;
  };

  ExposedBuffer(std::span<const std::byte> memory, Options options);
  ~ExposedBuffer() { withdraw(); }
  ExposedBuffer(const ExposedBuffer&) = delete;
  ExposedBuffer& operator=(const ExposedBuffer&) = delete;

  [[nodiscard]] const remote::Descriptor& descriptor() const { return descriptor_; }

  /// Waits for the transfers in flight and for their callbacks, which may call it as well, or
  /// destroy this object.
  void withdraw();
  [[nodiscard]] bool is_withdrawn() const { return is_withdrawn_; }
  [[noreturn]] static void fail_as_empty();

  [[nodiscard]] bool is_registered();
  void register_now();
  void deregister();
  void set_mode(weft::Registration mode, bool deregisters);

 private:
  /// Needs the home context entered.
  remote::Exposed& open_exposure();
  void on_used(remote::Permission use, const remote::Claim& claim) override;

  std::span<const std::byte> memory_;
  Listener on_read_;
  Listener on_written_;
  /// Only where there is a listener.
  std::optional<Errands> errands_;
  remote::Exposed exposed_;
  remote::Descriptor descriptor_;
  std::atomic<bool> is_withdrawn_ = false;
  std::optional<Service> service_;
};

}  // namespace weft::impl::lending

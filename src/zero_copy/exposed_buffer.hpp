// Memory that a user has exposed. The engine serves it while its owner computes. No context may be
// held in any of these calls.
#pragma once

#include <atomic>
#include <optional>
#include <span>

#include <weft/descriptor.hpp>

#include "progress/progress_reference.hpp"
#include "rma/exposed.hpp"
#include "zero_copy/callback_queue.hpp"

namespace weft::impl::lending {

class ExposedBuffer final : rma::RemoteCompletionHandler {
 public:
  /// It is given the part that was used.
  using Listener = detail::Callable<void(const rma::Descriptor&)>;

  struct Options {
    rma::Permission permission{};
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

  [[nodiscard]] const rma::Descriptor& descriptor() const { return descriptor_; }

  /// Waits for the transfers in flight and for their callbacks, which may call `withdraw` as well,
  /// or destroy this object.
  void withdraw();
  [[nodiscard]] bool is_withdrawn() const { return is_withdrawn_; }
  [[noreturn]] static void fail_as_empty();

  [[nodiscard]] bool is_registered();
  void register_now();
  void deregister();
  void set_mode(weft::Registration mode, bool deregisters);

 private:
  /// Needs the home context entered.
  rma::Exposed& open_exposure();
  void on_used(rma::Permission use, const rma::RemoteRange& range) override;

  std::span<const std::byte> memory_;
  Listener on_read_;
  Listener on_written_;
  /// Only where there is a listener.
  std::optional<CallbackQueue> callbacks_;
  rma::Exposed exposed_;
  rma::Descriptor descriptor_;
  std::atomic<bool> is_withdrawn_ = false;
  std::optional<ProgressReference> progress_reference_;
};

}  // namespace weft::impl::lending

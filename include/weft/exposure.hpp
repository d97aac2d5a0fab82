// Opening memory to other ranks.
#pragma once

#include <weft/descriptor.hpp>
#include <weft/detail/callable.hpp>
#include <weft/detail/values.hpp>
#include <weft/export.hpp>
#include <weft/request.hpp>

#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace weft {

namespace impl::lending {
class ExposedBuffer;
}

namespace detail {

template <class Part>
struct ExposeOptionsFor {
  /// Travels in every descriptor, for the program's own use.
  std::uint64_t value = 0;
  Registration registration = Registration::on_first_use;
  bool deregister_after_transfer = false;
  /// Where the callbacks run.
  RunIn place = RunIn::engine;
  /// A transfer has read this part, and no longer needs it.
  Callable<void(const Part&)> on_read{};
  /// A transfer has written this part, and all its data is there.
  Callable<void(const Part&)> on_written{};
};

/// An `Exposure` without its type.
class WEFT_EXPORT AnyExposure {
 public:
  AnyExposure() = default;
  AnyExposure(std::span<const std::byte> memory, bool is_const, Permission permission,
              ExposeOptionsFor<DescriptorState> options);
  AnyExposure(AnyExposure&& other) noexcept : core_{std::exchange(other.core_, nullptr)} {}
  AnyExposure& operator=(AnyExposure&& other) noexcept {
    AnyExposure replaced{std::move(other)};
    withdraw();
    std::swap(core_, replaced.core_);
    return *this;
  }
  ~AnyExposure();

  /// False once it has been withdrawn or moved from.
  explicit operator bool() const;

  /// Whether a network has it registered now. Without a network, none has.
  [[nodiscard]] bool is_registered() const;
  /// Registers it whatever its mode, or throws.
  void register_now();
  /// Takes effect once the transfers in flight have ended. The mode stays.
  void deregister();
  /// For later transfers. `now` and `pooled` register it, and `never` deregisters it.
  void set_mode(Registration registration, bool deregister_after_transfer = false);

  /// Refuses new transfers, waits for those in flight, and runs the callbacks that are still due.
  /// After that the memory is the program's alone. A callback may call it too, at any time.
  void withdraw() noexcept;

 protected:
  [[nodiscard]] DescriptorState state() const;

 private:
  impl::lending::ExposedBuffer* core_ = nullptr;
};

template <class T>
Callable<void(const DescriptorState&)> untyped(Callable<void(const Descriptor<T>&)> callback) {
  if (!callback) return {};
  return [typed = std::move(callback)](const DescriptorState& part) { typed(Descriptor<T>{part}); };
}

}  // namespace detail

template <class T>
using ExposeOptions = detail::ExposeOptionsFor<Descriptor<T>>;

/// Keeps memory open to transfers, and withdraws it when it ends. The memory must outlive it.
template <class T>
class Exposure : public detail::AnyExposure {
 public:
  using AnyExposure::AnyExposure;

  [[nodiscard]] Descriptor<T> descriptor() const { return Descriptor<T>{state()}; }
};

/// `data` is a contiguous range or a single value. Its owner need not call Weft while others use
/// it.
template <class Data, class T = std::remove_const_t<detail::ElementOf<Data>>>
[[nodiscard]] Exposure<T> expose(Data&& data, Permission permission,
                                 ExposeOptions<std::type_identity_t<T>> options = {}) {
  detail::require_sendable<T>();
  static_assert(detail::Lasting<Data>,
                "weft: a temporary would be gone before its exposure; give it a name");
  return {std::as_bytes(detail::as_span(data)),
          std::is_const_v<detail::ElementOf<Data>>,
          permission,
          {options.value, options.registration, options.deregister_after_transfer, options.place,
           detail::untyped<T>(std::move(options.on_read)),
           detail::untyped<T>(std::move(options.on_written))}};
}

}  // namespace weft

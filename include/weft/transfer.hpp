// Copying between local ranges and exposed memory, with no matching call at the other end.
#pragma once

#include <weft/descriptor.hpp>
#include <weft/detail/arguments.hpp>
#include <weft/export.hpp>
#include <weft/request.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft {

/// The way that a transfer's data takes.
enum class Route : unsigned char {
  own_process,   ///< a plain copy within one rank
  mapped,        ///< a plain copy from or to another rank's pool memory
  cross_memory,  ///< one copy by the kernel, between ranks of a node
  network,       ///< the network reads or writes the other rank's registered memory
  pushed,        ///< a get from unregistered memory, which its owner writes over the network
  packets,       ///< copied out of one rank and into the other, where nothing else is allowed
};

/// A request that also knows its route.
class Transfer : public Request {
 public:
  Transfer() = default;
  Transfer(Request request, bool completed) : Request{std::move(request)}, completed_{completed} {}

  /// Whether it ended within the call that started it. Then `wait` returns at once.
  [[nodiscard]] bool completed() const { return completed_; }
  /// The route that it took. Until a wait or a test has seen it end, the one that it tries first.
  [[nodiscard]] Route route() const { return static_cast<Route>(int{status().tag}); }

 private:
  bool completed_ = false;
};

/// What a put adds to a counter, anywhere in the job, once its data has arrived.
struct Signal {
  Descriptor<std::uint64_t> counter;
  std::uint64_t amount = 1;
};

namespace detail {

/// One end of a transfer: exposed memory if there is a descriptor, or else the local range.
struct End {
  Operand local;
  const DescriptorState* descriptor = nullptr;
};

WEFT_EXPORT Transfer start_get(const End& to, const End& from);
WEFT_EXPORT Transfer start_put(const End& to, const End& from, const Signal* signal);

template <class Argument, class Bare = std::remove_cvref_t<Argument>>
struct EndOf {
  using Value = ValueOf<Argument>;
  static End source(Argument& range) { return {input<Form::nonblocking, Argument>(range)}; }
  static End destination(Argument& range) { return {output<Form::nonblocking, Argument>(range)}; }
};

template <class Argument, class T>
struct EndOf<Argument, Descriptor<T>> {
  using Value = T;
  static End source(const Descriptor<T>& exposed) { return {{}, &Access::state(exposed)}; }
  static End destination(const Descriptor<T>& exposed) { return source(exposed); }
};

template <class To, class From>
std::pair<End, End> ends_of(To& to, From& from) {
  static_assert(
      std::is_same_v<Scalar<typename EndOf<To>::Value>, Scalar<typename EndOf<From>::Value>>,
      "weft: the two ends of a transfer have different element types");
  return {EndOf<To>::destination(to), EndOf<From>::source(from)};
}

}  // namespace detail

// Each end is a descriptor, a contiguous range, a single value or a `Selection`, and both have the
// same length. A transfer has ended when its data is there. Transfers keep no order among
// themselves. Between two other ranks, a get is made by the destination's owner and a put by the
// source's; otherwise they are the same.

template <class To, class From>
[[nodiscard]] Transfer get(To&& to, From&& from) {
  const auto [destination, source] = detail::ends_of<To, From>(to, from);
  return detail::start_get(destination, source);
}

template <class To, class From>
[[nodiscard]] Transfer put(To&& to, From&& from) {
  const auto [destination, source] = detail::ends_of<To, From>(to, from);
  return detail::start_put(destination, source, nullptr);
}

/// Whoever sees the counter's new value also sees the data. If the put fails, nothing is added.
template <class To, class From>
[[nodiscard]] Transfer put(To&& to, From&& from, const Signal& signal) {
  const auto [destination, source] = detail::ends_of<To, From>(to, from);
  return detail::start_put(destination, source, &signal);
}

}  // namespace weft

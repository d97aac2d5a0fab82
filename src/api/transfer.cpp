#include <weft/atomics.hpp>
#include <weft/transfer.hpp>

#include <cstring>

#include "api/edge.hpp"
#include "api/operand.hpp"
#include "api/remote_edge.hpp"
#include "zero_copy/counter.hpp"
#include "zero_copy/transfers.hpp"

namespace weft {
namespace detail {
namespace {

namespace lending = impl::lending;

/// `begin` returns `lending::Begun`.
template <class Begin>
Transfer as_transfer(const char* call, const Begin& begin) {
  return as_call(call, [&] {
    require_job();
    const lending::Begun begun = begin();
    Request request = wrap(begun.request, call, Form::nonblocking);
    Access::state(request).status = begun.status;
    return Transfer{std::move(request), begun.request == nullptr};
  });
}

lending::End end_of(const End& end) {
  if (end.descriptor != nullptr) return {.exposed = core_of(*end.descriptor)};
  return {.local = view_of(end.local)};
}

lending::Addition addition_of(const Signal& signal) {
  return {core_of(Access::state(signal.counter)), signal.amount};
}

std::uint64_t bits_of(const void* value, std::size_t size) {
  std::uint64_t bits = 0;
  if (value != nullptr) std::memcpy(&bits, value, size);
  return bits;
}

impl::rma::Update update_of(const Change& change) {
  const Combiner typed = predefined_combiner(Builtin::sum, change.category, change.size);
  impl::rma::Atomic atomic{typed.type->element(), static_cast<impl::OperatorKind>(change.op)};
  if (!change.is_builtin) {
    const auto swap = static_cast<Swap>(change.op);
    atomic.op = swap == Swap::no_op ? impl::OperatorKind::no_op : impl::OperatorKind::replace;
    atomic.compares = swap == Swap::if_equal ? 1 : 0;
  }
  return {bits_of(change.operand, change.size), bits_of(change.expected, change.size), atomic};
}

}  // namespace

Transfer start_get(const End& to, const End& from) {
  return as_transfer("get", [&] {
    return lending::start_transfer(end_of(to), end_of(from), lending::Maker::destination, {});
  });
}

Transfer start_put(const End& to, const End& from, const Signal* signal) {
  return as_transfer("put", [&] {
    return lending::start_transfer(
        end_of(to), end_of(from), lending::Maker::source,
        signal != nullptr ? std::optional{addition_of(*signal)} : std::nullopt);
  });
}

Transfer start_change(const char* call, const Change& change) {
  return as_transfer(call, [&] {
    const impl::rma::Descriptor at = core_of(*change.at);
    if (at.owner >= 0 && at.length != change.size) {
      fail(Errc::count, "the descriptor names {} values; narrow it to one with part(index, 1)",
           at.length / change.size);
    }
    return lending::start_update(at, update_of(change), change.before);
  });
}

}  // namespace detail

namespace {

const impl::lending::Counter& existing(const impl::lending::Counter* counter) {
  if (counter == nullptr) impl::fail(Errc::buffer, "the counter has been moved from");
  return *counter;
}

}  // namespace

Transfer notify(const Signal& signal) {
  return detail::as_transfer(
      "notify", [&] { return impl::lending::start_addition(detail::addition_of(signal)); });
}

Counter::Counter() {
  detail::as_call("Counter", [&] {
    detail::require_job();
    core_.reset(new impl::lending::Counter);
  });
}

void Counter::Withdraw::operator()(impl::lending::Counter* core) const noexcept { delete core; }

Descriptor<std::uint64_t> Counter::descriptor() const {
  return detail::as_call("Counter::descriptor", [&] {
    return Descriptor<std::uint64_t>{detail::state_of(existing(core_.get()).descriptor())};
  });
}

std::uint64_t Counter::value() const {
  return detail::as_call("Counter::value", [&] { return existing(core_.get()).value(); });
}

std::uint64_t Counter::wait(std::uint64_t at_least) const {
  return detail::as_call("Counter::wait", [&] {
    detail::require_job();
    return existing(core_.get()).wait(at_least);
  });
}

}  // namespace weft

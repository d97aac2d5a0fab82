// Active messages: one rank invokes a handler on another, and lends it buffers.
#pragma once

#include <weft/communicator.hpp>
#include <weft/detail/combiner.hpp>
#include <weft/detail/delivery.hpp>
#include <weft/detail/list.hpp>
#include <weft/export.hpp>
#include <weft/memory.hpp>
#include <weft/request.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace weft {

namespace impl::lending {
class Dispatcher;
}

/// Names a handler that takes small `Arguments` and any number of buffers of `T`.
template <class Arguments, class T = std::byte>
struct Action {
  std::uint32_t id;
};

/// A contiguous range that a message lends. It must be left alone until it is free again.
template <class T>
class Lent {
 public:
  template <class Range>
    requires std::convertible_to<Range&, std::span<const T>>
  // NOLINTNEXTLINE(*-forwarding-reference-overload)
  Lent(Range&& range, Registration registration = Registration::on_first_use)
      : state_{std::as_bytes(std::span<const T>{range}), registration} {
    static_assert(detail::Lasting<Range>,
                  "weft: a temporary would be gone before it is pulled; give it a name");
  }

 private:
  friend detail::Access;

  detail::LentBytes state_;
};

namespace detail {

inline constexpr std::size_t most_argument_bytes = 4096;

/// Refuses an index past the last buffer.
WEFT_EXPORT Landing& landing_at(const char* call, const Delivered& message, std::size_t index);
WEFT_EXPORT void choose_landing(const Delivered& message, std::size_t index,
                                std::span<std::byte> memory, Registration registration);
/// Hands a block of the pool to the program.
WEFT_EXPORT Landing take_landing(const Delivered& message, std::size_t index);

template <class Arguments, class T>
constexpr ActionType type_of(Action<Arguments, T> action) {
  require_sendable<Arguments>();
  require_sendable<T>();
  static_assert(sizeof(Arguments) <= most_argument_bytes,
                "weft: arguments are limited to 4096 bytes; lend the rest as a buffer");
  return {action.id, sizeof(Arguments), sizeof(T), alignof(T)};
}

/// What a post hook and a handler both see. It lasts for their call.
template <class Arguments>
class MessageView {
 public:
  explicit MessageView(const Delivered& message)
      : message_{message}, arguments_{load<Arguments>(message.arguments.data())} {}
  MessageView(const MessageView&) = delete;
  MessageView& operator=(const MessageView&) = delete;

  /// Who invoked or broadcast it, in the dispatcher's communicator.
  [[nodiscard]] Rank sender() const { return message_.sender; }
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] std::size_t buffer_count() const { return message_.buffers.size(); }

 protected:
  [[nodiscard]] const Delivered& message() const { return message_; }

 private:
  const Delivered& message_;
  Arguments arguments_;
};

}  // namespace detail

/// A message whose buffers have yet to be pulled, as its post hook sees it.
template <class Arguments, class T = std::byte>
class Announcement : public detail::MessageView<Arguments> {
 public:
  using detail::MessageView<Arguments>::MessageView;

  /// How many values the sender has lent.
  [[nodiscard]] std::size_t size_of(std::size_t index) const {
    return detail::landing_at("Announcement::size_of", this->message(), index).bytes / sizeof(T);
  }
  /// `memory` has that many, and is Weft's until the handler runs. A buffer that is given no memory
  /// gets it from the pool.
  void receive_into(std::size_t index, std::span<T> memory,
                    Registration registration = Registration::on_first_use) {
    detail::choose_landing(this->message(), index, std::as_writable_bytes(memory), registration);
  }
};

/// A message whose buffers have all arrived, as its handler sees it.
template <class Arguments, class T = std::byte>
class Delivery : public detail::MessageView<Arguments> {
 public:
  using detail::MessageView<Arguments>::MessageView;

  /// Memory that Weft allocated is freed when the handler returns, unless it is taken.
  [[nodiscard]] std::span<T> buffer(std::size_t index) const {
    const detail::Landing& landing = detail::landing_at("Delivery::buffer", this->message(), index);
    return {reinterpret_cast<T*>(landing.data), landing.bytes / sizeof(T)};
  }
  /// Keeps a buffer that Weft allocated.
  [[nodiscard]] Buffer<T> take(std::size_t index) {
    const detail::Landing taken = detail::take_landing(this->message(), index);
    return {detail::Adopt{}, reinterpret_cast<T*>(taken.data), taken.bytes / sizeof(T)};
  }
};

/// A rank's handlers, and its way to invoke those of the other ranks of a communicator. Its hooks,
/// handlers and callbacks run one at a time. They may start operations, but must not wait for one
/// that needs another handler to run.
class WEFT_EXPORT Dispatcher {
  template <class T>
  using Buffers = detail::List<Lent<std::type_identity_t<T>>>;
  template <class Arguments>
  using Given = const std::type_identity_t<Arguments>&;

 public:
  /// Is called with the index of each lent buffer, once that is free again.
  using OnFree = detail::Callable<void(std::size_t)>;
  /// Is called once, when all lent buffers are free again.
  using OnAllFree = detail::Callable<void()>;

  /// Empty: calls on it throw.
  Dispatcher() = default;
  /// Every rank makes the call. `place` is where this rank's handlers run.
  explicit Dispatcher(const Communicator& communicator, RunIn place = RunIn::engine);

  explicit operator bool() const { return core_ != nullptr; }

  /// Registers this rank's handler for an action. A message that comes earlier fails, so follow the
  /// last `add` with a barrier.
  template <class Arguments, class T, std::invocable<Delivery<Arguments, T>&> Handler>
  void add(Action<Arguments, T> action, Handler handler) {
    add_handlers(
        {detail::type_of(action), {}, viewing<Delivery<Arguments, T>>(std::move(handler))});
  }
  /// `post` runs before each message's buffers are pulled, and may choose where they go.
  template <class Arguments, class T, std::invocable<Announcement<Arguments, T>&> Post,
            std::invocable<Delivery<Arguments, T>&> Handler>
  void add(Action<Arguments, T> action, Post post, Handler handler) {
    add_handlers({detail::type_of(action), viewing<Announcement<Arguments, T>>(std::move(post)),
                  viewing<Delivery<Arguments, T>>(std::move(handler))});
  }

  /// The request ends when the handler has returned, and fails if there is none or it threw.
  template <class Arguments, class T>
  [[nodiscard]] Request invoke(Action<Arguments, T> action, Rank target, Given<Arguments> arguments,
                               Buffers<T> buffers = {}, OnFree on_free = {}) {
    return start_invoke(invocation(action, target, arguments, buffers), std::move(on_free), false);
  }
  /// For a caller that cannot wait, such as a handler. A failure is logged, and thrown by `drain`.
  template <class Arguments, class T>
  void invoke_detached(Action<Arguments, T> action, Rank target, Given<Arguments> arguments,
                       Buffers<T> buffers = {}, OnFree on_free = {}) {
    start_invoke(invocation(action, target, arguments, buffers), std::move(on_free), true);
  }
  /// Invokes it on every rank, this one included. Only this rank makes the call.
  template <class Arguments, class T>
  [[nodiscard]] Request broadcast(Action<Arguments, T> action, Given<Arguments> arguments,
                                  Buffers<T> buffers = {}, OnAllFree on_free = {}) {
    return start_broadcast(invocation(action, no_rank, arguments, buffers), std::move(on_free));
  }

  /// Every rank makes the call. It returns when all messages have been handled, also those that
  /// handlers send meanwhile.
  void drain();

 private:
  /// Fails the messages that have come and not been handled, and waits for this rank's own.
  struct WEFT_EXPORT Close {
    void operator()(impl::lending::Dispatcher* core) const noexcept;
  };

  template <class View, class Function>
  static auto viewing(Function function) {
    return [function = std::move(function)](const detail::Delivered& message) mutable {
      View view{message};
      function(view);
    };
  }

  template <class Arguments, class T>
  static detail::Invocation invocation(Action<Arguments, T> action, Rank target,
                                       const Arguments& arguments, Buffers<T> buffers) {
    const auto lent_at = [](const void* all, std::size_t index) {
      return detail::Access::state(static_cast<const Lent<T>*>(all)[index]);
    };
    return {detail::type_of(action), target, &arguments, buffers.data(), buffers.size(), lent_at};
  }

  [[nodiscard]] impl::lending::Dispatcher& core() const;
  void add_handlers(const detail::Handlers& handlers);
  Request start_invoke(const detail::Invocation& invocation, OnFree on_free, bool is_detached);
  Request start_broadcast(const detail::Invocation& invocation, OnAllFree on_free);

  std::unique_ptr<impl::lending::Dispatcher, Close> core_;
};

}  // namespace weft

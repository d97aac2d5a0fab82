// Active messages: one rank invokes a handler on another, and lends it buffers.
#pragma once

#include <weft/communicator.hpp>
#include <weft/detail/delivery.hpp>
#include <weft/detail/list.hpp>
#include <weft/export.hpp>
#include <weft/future.hpp>
#include <weft/memory.hpp>
#include <weft/request.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft {

namespace impl::lending {
class Dispatcher;
}

/// Names a handler that takes small arguments and any number of buffers of `T`. `Signature` is the
/// arguments' type, or `Result(Arguments)` for a handler that returns a value.
template <class Signature, class T = std::byte>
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

template <class Signature>
struct SignatureParts {
  using Arguments = Signature;
  using Result = void;
};
template <class Returned, class Taken>
struct SignatureParts<Returned(Taken)> {
  using Arguments = Taken;
  using Result = Returned;
};
template <class Signature>
using ArgumentsOf = typename SignatureParts<Signature>::Arguments;
template <class Signature>
using ResultOf = typename SignatureParts<Signature>::Result;

/// Refuses an index past the last buffer.
WEFT_EXPORT Landing& landing_at(const char* call, const Delivered& message, std::size_t index);
WEFT_EXPORT void choose_landing(const Delivered& message, std::size_t index,
                                std::span<std::byte> memory, Registration registration);
/// Hands a block of the pool to the program.
WEFT_EXPORT Landing take_landing(const Delivered& message, std::size_t index);

template <class Signature, class T>
constexpr ActionType type_of(Action<Signature, T> action) {
  require_sendable<T>();
  return {action.id, Wire<ArgumentsOf<Signature>>::size, sizeof(T), alignof(T),
          Wire<ResultOf<Signature>>::size};
}

/// Runs `invoke(sink)`, and gives a future of what the sink takes.
template <class Result>
auto await_result(const auto& invoke) {
  using Value = typename Wire<Result>::Value;
  if constexpr (!is_serialized<Result>) {
    auto slot = std::make_shared<std::optional<Value>>();
    Request request = invoke(ResultSink{slot, [](void* object, std::span<const std::byte> result) {
                                          static_cast<std::optional<Value>*>(object)->emplace(
                                              Wire<Result>::decode(result));
                                        }});
    return Future<Value>{std::move(slot), std::move(request)};
  } else {
    // Decoding runs the program's code, so it waits for the program's thread.
    struct Decoding final : Epilogue {
      void run(const Status&) override { slot->emplace(Wire<Result>::decode(*payload)); }
      Slot<Value> slot = std::make_shared<std::optional<Value>>();
      std::shared_ptr<Payload> payload = std::make_shared<Payload>();
    };
    auto decoding = std::make_unique<Decoding>();
    Slot<Value> slot = decoding->slot;
    Request request =
        invoke(ResultSink{decoding->payload, [](void* object, std::span<const std::byte> result) {
                            static_cast<Payload*>(object)->assign(result.begin(), result.end());
                          }});
    return Future<Value>{std::move(slot), with_epilogue(std::move(request), std::move(decoding))};
  }
}

/// What a post hook and a handler both see. It lasts for their call.
template <class Arguments>
class MessageView {
  using Value = typename Wire<Arguments>::Value;

 public:
  explicit MessageView(const Delivered& message)
      : message_{message}, arguments_(Wire<Arguments>::decode(message.arguments)) {}
  MessageView(const MessageView&) = delete;
  MessageView& operator=(const MessageView&) = delete;

  /// Who invoked or broadcast it, in the dispatcher's communicator.
  [[nodiscard]] Rank sender() const { return message_.sender; }
  [[nodiscard]] const Value& arguments() const { return arguments_; }
  [[nodiscard]] std::size_t buffer_count() const { return message_.buffers.size(); }

 protected:
  [[nodiscard]] const Delivered& message() const { return message_; }

 private:
  const Delivered& message_;
  Value arguments_;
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
  template <class Signature>
  using Given = const typename detail::Wire<detail::ArgumentsOf<Signature>>::Value&;
  using Target = detail::RankArgument;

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
  template <class Signature, class T, class Handler>
  void add(Action<Signature, T> action, Handler handler) {
    add_handlers({detail::type_of(action), {}, handling<Signature, T>(std::move(handler))});
  }
  /// `post` runs before each message's buffers are pulled, and may choose where they go.
  template <class Signature, class T, class Post, class Handler>
  void add(Action<Signature, T> action, Post post, Handler handler) {
    add_handlers({detail::type_of(action), announcing<Signature, T>(std::move(post)),
                  handling<Signature, T>(std::move(handler))});
  }

  /// Gives a request, or a `Future` of the handler's result. It ends when the handler has returned,
  /// and fails if there is none or it threw.
  template <class Signature, class T>
  [[nodiscard]] auto invoke(Action<Signature, T> action, Target target, Given<Signature> arguments,
                            Buffers<T> buffers = {}, OnFree on_free = {}) {
    const auto bytes = detail::Wire<detail::ArgumentsOf<Signature>>::encode(arguments);
    const auto start = [&](detail::ResultSink sink) {
      return start_invoke(invocation(action, target, bytes, buffers, std::move(sink)),
                          std::move(on_free), false);
    };
    if constexpr (std::is_void_v<detail::ResultOf<Signature>>) {
      return start({});
    } else {
      return detail::await_result<detail::ResultOf<Signature>>(start);
    }
  }
  /// For a caller that cannot wait, such as a handler. A failure is logged, and thrown by `drain`.
  template <class Signature, class T>
  void invoke_detached(Action<Signature, T> action, Target target, Given<Signature> arguments,
                       Buffers<T> buffers = {}, OnFree on_free = {}) {
    const auto bytes = detail::Wire<detail::ArgumentsOf<Signature>>::encode(arguments);
    start_invoke(invocation(action, target, bytes, buffers), std::move(on_free), true);
  }
  /// Invokes it on every rank, this one included, and drops any results. Only this rank calls it.
  template <class Signature, class T>
  [[nodiscard]] Request broadcast(Action<Signature, T> action, Given<Signature> arguments,
                                  Buffers<T> buffers = {}, OnAllFree on_free = {}) {
    const auto bytes = detail::Wire<detail::ArgumentsOf<Signature>>::encode(arguments);
    return start_broadcast(invocation(action, no_rank, bytes, buffers), std::move(on_free));
  }

  /// Waits while too many of this rank's messages have yet to be handled, and runs its handlers
  /// meanwhile. If every rank's handlers run on the engine, each message does so by itself.
  void throttle();
  /// Every rank makes the call. It returns when all messages have been handled, also those that
  /// handlers send meanwhile.
  void drain();

 private:
  /// Fails the messages that have come and not been handled, and waits for this rank's own.
  struct WEFT_EXPORT Close {
    void operator()(impl::lending::Dispatcher* core) const noexcept;
  };

  using Hook = detail::Callable<void(const detail::Delivered&)>;

  template <class Signature, class T, class Post>
  static Hook announcing(Post post) {
    using View = Announcement<detail::ArgumentsOf<Signature>, T>;
    if constexpr (std::invocable<Post&, View&>) {
      return [post = std::move(post)](const detail::Delivered& message) mutable {
        View view{message};
        post(view);
      };
    } else {
      static_assert(detail::never<Post>,
                    "weft: for an Action<Arguments, T>, write the post hook as "
                    "[](weft::Announcement<Arguments, T>& message) { ... }");
      return {};
    }
  }

  template <class Signature, class T, class Handler>
  static Hook handling(Handler handler) {
    using View = Delivery<detail::ArgumentsOf<Signature>, T>;
    using Result = detail::ResultOf<Signature>;
    if constexpr (!std::invocable<Handler&, View&>) {
      static_assert(detail::never<Handler>,
                    "weft: for an Action<Arguments, T>, write the handler as "
                    "[](weft::Delivery<Arguments, T>& message) { ... message.arguments() ... }");
      return {};
    } else if constexpr (std::is_void_v<Result>) {
      return [handler = std::move(handler)](const detail::Delivered& message) mutable {
        View view{message};
        handler(view);
      };
    } else if constexpr (std::is_invocable_r_v<typename detail::Wire<Result>::Value, Handler&,
                                               View&>) {
      return [handler = std::move(handler)](const detail::Delivered& message) mutable {
        View view{message};
        const typename detail::Wire<Result>::Value value = handler(view);
        const auto bytes = detail::Wire<Result>::encode(value);
        message.result.assign(bytes.begin(), bytes.end());
      };
    } else {
      static_assert(detail::never<Handler>,
                    "weft: the handler of an Action<Result(Arguments)> must return a Result");
      return {};
    }
  }

  template <class Signature, class T>
  static detail::Invocation invocation(Action<Signature, T> action, Rank target,
                                       std::span<const std::byte> arguments, Buffers<T> buffers,
                                       detail::ResultSink sink = {}) {
    const auto lent_at = [](const void* all, std::size_t index) {
      return detail::Access::state(static_cast<const Lent<T>*>(all)[index]);
    };
    return {detail::type_of(action), target,  arguments,      buffers.data(),
            buffers.size(),          lent_at, std::move(sink)};
  }

  [[nodiscard]] impl::lending::Dispatcher& core() const;
  void add_handlers(const detail::Handlers& handlers);
  Request start_invoke(const detail::Invocation& invocation, OnFree on_free, bool is_detached);
  Request start_broadcast(const detail::Invocation& invocation, OnAllFree on_free);

  std::unique_ptr<impl::lending::Dispatcher, Close> core_;
};

}  // namespace weft

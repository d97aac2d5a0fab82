#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft::detail {

template <class Signature>
class Callable;

/// Unlike `std::function`, it can hold a callback that owns its buffers. Copies share the callback.
template <class... Arguments>
class Callable<void(Arguments...)> {
 public:
  Callable() = default;
  template <class Function>
    requires(!std::is_same_v<Function, Callable> && std::invocable<Function&, Arguments...>)
  Callable(Function function)
      : function_{std::make_shared<Function>(std::move(function))},
        call_{[](void* held, Arguments... arguments) {
          (*static_cast<Function*>(held))(std::forward<Arguments>(arguments)...);
        }} {}

  explicit operator bool() const { return function_ != nullptr; }
  void operator()(Arguments... arguments) const {
    call_(function_.get(), std::forward<Arguments>(arguments)...);
  }

 private:
  std::shared_ptr<void> function_;
  void (*call_)(void*, Arguments...) = nullptr;
};

}  // namespace weft::detail

#pragma once

#include <cstdint>

namespace weft::impl {

/// Tells an object that a send or a transfer has ended. The label tells its operations apart.
class Completion {
 public:
  /// Tells nobody.
  Completion() = default;

  /// Will call `(object.*Method)(label, succeeded)`.
  template <auto Method, class Object>
  static Completion to(Object& object, std::uint64_t label = 0) {
    const Function call = [](void* target, std::uint64_t which, bool succeeded) {
      (static_cast<Object*>(target)->*Method)(which, succeeded);
    };
    return {call, &object, label};
  }

  explicit operator bool() const { return call_ != nullptr; }
  void operator()(bool succeeded) const {
    if (call_ != nullptr) call_(object_, label_, succeeded);
  }

 private:
  using Function = void (*)(void* object, std::uint64_t label, bool succeeded);

  Completion(Function call, void* object, std::uint64_t label)
      : call_{call}, object_{object}, label_{label} {}

  Function call_ = nullptr;
  void* object_ = nullptr;
  std::uint64_t label_ = 0;
};

}  // namespace weft::impl

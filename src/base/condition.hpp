#pragma once

#include <concepts>

namespace weft::impl {

/// Borrows a callable that says whether a wait is over. Unlike `std::function` it never allocates.
class Condition {
 public:
  template <std::predicate Test>
    requires(!std::same_as<Test, Condition>)
  Condition(const Test& test)
      : test_{&test},
        call_{[](const void* held) -> bool { return (*static_cast<const Test*>(held))(); }} {}

  bool operator()() const { return call_(test_); }

 private:
  const void* test_;
  bool (*call_)(const void*);
};

}  // namespace weft::impl

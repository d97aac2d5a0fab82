// For tests of what happens while no rank calls the library.
#pragma once

#include <functional>

namespace weft::test {

/// Sleeps until `done`, and gives false if that takes unreasonably long.
bool eventually(const std::function<bool()>& done);

/// Reads what an engine or a card may be writing, with nothing to order the two.
template <class Value>
[[gnu::no_sanitize_thread]] Value peek(const Value& value) {
  return static_cast<const volatile Value&>(value);
}

int count_engine_threads();

/// Lets the ranks of the world meet through memory of their own.
class Absence {
 public:
  /// The first call is collective, and uses the library.
  static Absence& of_world();

  /// Holds up one rank, another each time.
  void be_late();
  /// Returns when all ranks have called it.
  void meet();

 private:
  Absence();

  int rank_ = 0;
  int ranks_ = 0;
  int turn_ = 0;
  int meetings_ = 0;
  int* arrivals_ = nullptr;
};

}  // namespace weft::test

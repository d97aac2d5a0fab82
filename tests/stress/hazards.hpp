// What the stress program does to the library besides calling it.
#pragma once

#include <cstdint>
#include <string>

namespace weft::stress {

/// From now on a timer stops this process's threads for a moment, wherever they are.
void interrupt_now_and_then();
/// The library's allocation with this number fails, counted from 1 and from now.
void fail_allocation(std::int64_t number);
/// The library's first allocation from a place that this file does not list fails, and is added.
void fail_allocation_at_new_site(const std::string& path);

/// The program's own allocations never fail. A thread of its own holds one of these as it runs,
/// and another, with true, during each call of the library.
class Inside {
 public:
  explicit Inside(bool is_in_library);
  ~Inside();
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

 private:
  bool was_in_library_;
};

/// An error ends the job, as MPI has it by default.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  const Inside library{true};
  function(arguments...);
}

}  // namespace weft::stress

// Unlike weftc++, this leaves the language standard alone: older code may not compile as C++20.
#include "base/settings.hpp"
#include "cli/wrappers/wrapper.hpp"

int main(int count, char** words) {
  using namespace weft::cli;
  return exit_status_of([&] {
    return compile_with_weft(weft::impl::settings().cxx_compiler, {}, {words + 1, words + count});
  });
}

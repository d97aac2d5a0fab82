#include "base/settings.hpp"
#include "cli/wrappers/wrapper.hpp"

int main(int count, char** words) {
  using namespace weft::cli;
  return exit_status_of([&] {
    return compile_with_weft(weft::impl::settings().cxx_compiler, {"-std=gnu++20"},
                             {words + 1, words + count});
  });
}

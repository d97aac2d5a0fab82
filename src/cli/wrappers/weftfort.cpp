#include "cli/wrappers/wrapper.hpp"

int main(int count, char** words) {
  using namespace weft::cli;
  return exit_status_of([&] { return compile_fortran({words + 1, words + count}); });
}

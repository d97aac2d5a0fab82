#include "base/assertion.hpp"

#include <cstdlib>

#include "base/log.hpp"

namespace weft::impl {

void fail_assertion(const char* condition, const char* file, int line) {
  log_line("{}:{}: assertion failed: {}", file, line, condition);
  std::abort();
}

}  // namespace weft::impl

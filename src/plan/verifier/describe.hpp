// The words of counterexamples.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "base/error.hpp"
#include "plan/step.hpp"
#include "plan/verifier/verifier.hpp"

namespace weft::impl {

/// For example, `output[2]+64:128`: 128 bytes from offset 64 of block 2.
std::string describe(Slice slice);
std::string describe(const Step& step);

/// Ends the run; `verify` catches the flaw.
template <class... Args>
[[noreturn]] void report(Flaw::Kind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Flaw{kind, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace weft::impl

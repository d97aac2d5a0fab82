// The words of counterexamples.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "base/error.hpp"
#include "plan/ir/step.hpp"
#include "plan/lower/chain.hpp"
#include "plan/verify/verifier.hpp"

namespace weft::impl {

/// For example, `output[2]+64:128`: 128 bytes from offset 64 of block 2.
std::string describe(Slice slice);
std::string describe(const Step& step);
/// For example, `at c1=2: write output[0]+0:8 = input[0]+0:8, then c3+1`.
std::string describe(const Deferred& operation);
std::string describe(Trigger trigger);

/// Ends the run; `verify` catches the flaw.
template <class... Args>
[[noreturn]] void report(Flaw::Kind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Flaw{kind, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace weft::impl

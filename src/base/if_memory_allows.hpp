// For work that is worth less than going on, such as keeping something for reuse on a path that
// frees.
#pragma once

#include <new>

namespace weft::impl {

void if_memory_allows(const auto& work) try {
  work();
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace weft::impl

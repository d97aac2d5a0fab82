#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "data/typemap.hpp"

namespace weft::impl::test {

/// Checks `property(random)` on `rounds` cases for each of RapidCheck's seeds.
template <class Property>
void for_random_cases(int rounds, Property property) {
  EXPECT_TRUE(rc::check([&] {
    Random random{*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())};
    for (int round = 0; round < rounds; ++round) property(random);
  }));
}

/// Fails the property with the datatype's description.
#define CHECK_TYPE(map, condition) check_type(map, condition, #condition)

inline void check_type(const Typemap& map, bool holds, const char* condition) {
  if (!holds) RC_FAIL(std::string{condition} + " does not hold for " + map.description);
}

}  // namespace weft::impl::test

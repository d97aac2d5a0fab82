#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <weft/weft.hpp>

#include <numeric>
#include <string>
#include <vector>

namespace weft::test {

using Ints = std::vector<int>;
using Counts = std::vector<std::size_t>;

/// Gives each test a communicator of all ranks that no other test's messages reach.
class Api : public testing::Test {
 protected:
  Job job;
  const Communicator world = job.world().duplicate();
  const Rank me = world.rank();
  const int ranks = world.size();
  const Rank last{ranks - 1};
  const Rank next{(me + 1) % ranks};
  const Rank previous{(me + ranks - 1) % ranks};
};

inline Ints count_from(int first, int length) {
  Ints values(length);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace weft::test

/// Expects a `weft::Error` of this kind, whose message holds `text`.
#define EXPECT_ERROR(kind, text, ...)                          \
  try {                                                        \
    static_cast<void>(__VA_ARGS__);                            \
    ADD_FAILURE() << "no error from " #__VA_ARGS__;            \
  } catch (const weft::Error& error) {                         \
    EXPECT_EQ(error.code(), weft::Errc::kind) << error.what(); \
    EXPECT_THAT(error.what(), testing::HasSubstr(text));       \
  }

// A window's target checks every command that it is sent.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "progress/context.hpp"
#include "window/server.hpp"

namespace weft::impl::window {
namespace {

/// Serves the middle third of `memory`.
class WindowServer : public testing::Test {
 protected:
  static constexpr std::size_t open_size = 64;
  using Memory = std::array<std::byte, 3 * open_size>;
  using Words = std::vector<std::uint64_t>;

  WindowServer() { regions_.add(0, open_size, {}); }

  /// One run, and an operand with all bits set.
  static Words body_with(const StridedRun& run, std::size_t operand_words) {
    Words words(sizeof run / 8 + operand_words, ~std::uint64_t{0});
    std::memcpy(words.data(), &run, sizeof run);
    return words;
  }

  Outcome::Kind serve(const Command& command, const Words& body) {
    MessageReader batch{std::as_bytes(std::span{body})};
    Message reply;
    return server_.serve(command, batch, reply).kind;
  }

  [[nodiscard]] std::ptrdiff_t changed_bytes(std::size_t third) const {
    return std::ranges::count_if(std::span{memory_}.subspan(third * open_size, open_size),
                                 [](std::byte value) { return value != std::byte{}; });
  }

 private:
  Memory memory_{};
  Regions regions_;
  UpdateLock lock_{};
  Server server_{&memory_[open_size], regions_, lock_};
};

TEST_F(WindowServer, RefusesWhatIsDamagedOrOutOfRange) {
  using enum Outcome::Kind;
  const Command put{.verb = Verb::put, .runs = 1};
  const auto sum_of = [](Element element, OperatorKind op = OperatorKind::sum) {
    return Command{.verb = Verb::accumulate, .runs = 1, .atomic = {element, op}};
  };
  EXPECT_EQ(serve(put, body_with({60, 8}, 1)), out_of_range);
  EXPECT_EQ(serve(put, body_with({0, 4, 2, -4}, 1)), out_of_range);
  EXPECT_EQ(serve(put, body_with({0, 16}, 1)), malformed);
  EXPECT_EQ(serve(put, body_with({0, 0}, 1)), malformed);
  EXPECT_EQ(serve({.verb = Verb::put, .runs = 0xffff}, body_with({0, 8}, 1)), malformed);
  EXPECT_EQ(serve({.verb = Verb::get, .runs = 1}, body_with({0, 8, 1 << 20, 0}, 0)), malformed);
  EXPECT_EQ(serve({.verb = Verb::fetch_accumulate,
                   .runs = 1,
                   .atomic = {Element::byte, OperatorKind::replace, 1}},
                  body_with({0, 32}, 8)),
            malformed);
  EXPECT_EQ(serve(sum_of(Element::int64), body_with({0, 4}, 1)), malformed);
  EXPECT_EQ(serve(sum_of(Element::mixed), body_with({0, 8}, 1)), malformed);
  EXPECT_EQ(serve(sum_of(Element::int64, OperatorKind::user), body_with({0, 8}, 1)), malformed);
  EXPECT_EQ(serve(sum_of(Element::int64, OperatorKind::maxloc), body_with({0, 8}, 1)), malformed);
  EXPECT_EQ(changed_bytes(0) + changed_bytes(1) + changed_bytes(2), 0);

  EXPECT_EQ(serve(sum_of(Element::int64), body_with({56, 8}, 1)), done);
  EXPECT_EQ(changed_bytes(1), 8);
}

TEST_F(WindowServer, RandomCommandsStayInsideTheWindow) {
  std::mt19937 random{1};
  const auto near = [&](int reach) { return static_cast<int>(random() % (2UL * reach)) - reach; };
  for (int round = 0; round < 2000; ++round) {
    const Command command{
        .verb = static_cast<Verb>(random() % static_cast<int>(Verb::lock)),
        .runs = 1,
        .atomic = {static_cast<Element>(random() % 64), static_cast<OperatorKind>(random() % 16),
                   static_cast<std::uint8_t>(random() % 4 == 0)}};
    serve(command, body_with({32 + near(48), random() % 17, random() % 4, near(24)}, random() % 8));
  }
  EXPECT_EQ(changed_bytes(0) + changed_bytes(2), 0);
  EXPECT_GT(changed_bytes(1), 0);
}

}  // namespace
}  // namespace weft::impl::window

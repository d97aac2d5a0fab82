// `WEFT_ALGORITHM`, tuning files, and how their rules decide.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <weft/error.hpp>

#include "plan/select/job_policy.hpp"
#include "plan/select/tuning_file.hpp"

namespace weft::impl {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view sample_tuning = R"(version = 1
[model.network]
latency = 30

[[rule]]
collective = "bcast"
max_bytes = "4k"
algorithm = "nary"
radix = 3

[[rule]]
collective = "bcast"
level = "leaders"
min_ranks = 5
algorithm = "chain"
)";

std::string chosen(const Policy& policy, SelectionKey key) {
  key.policy = &policy;
  return spell(select(key));
}

TEST(Forced, ReadsTheSameInAnyOrderAndSpacing) {
  const auto plain = [](std::string_view text) { return spell_forced({parse_forced(text)}); };
  EXPECT_EQ(plain(" allreduce = ring, bcast=knomial:4,"), "bcast=knomial:4,allreduce=ring");
  EXPECT_EQ(plain("bcast@node=scatter_allgather:2:3"), "bcast@node=scatter_allgather:2:3");
  EXPECT_EQ(plain("auto"), "auto");
}

TEST(Forced, NamesWhatIsWrongAndTheValidChoices) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"ring", "COLLECTIVE=ALGORITHM"},
           {"sum=ring", "they are barrier, fanin"},
           {"scan=ring", "it has recursive_doubling, chain"},
           {"bcast=knomial:1", "from 2 to 1024"},
           {"bcast=knomial:", "from 2 to 1024"},
           {"bcast=knomial:99999999999", "from 2 to 1024"},
           {"bcast=knomial:2:2", "takes one radix"},
           {"allreduce=ring:2", "takes no radix"},
           {"bcast@rack=chain", "all, socket, node and leaders"},
           {"bcast=chain,bcast=nary", "already has bcast=chain"}}) {
    EXPECT_THAT([&text = text] { parse_forced(text); }, ThrowsMessage<Error>(HasSubstr(words)));
  }
}

TEST(Forced, GivesWayOnlyWhereItCannotServe) {
  const Policy policy{parse_forced("allreduce=ring")};
  SelectionKey key{.kind = Collective::allreduce, .ranks = 5, .bytes = 8, .policy = &policy};
  EXPECT_EQ(select(key).algorithm->name, "ring");
  key.commutative = false;
  EXPECT_THAT(describe_refusal(decide(key)),
              HasSubstr("allreduce=ring needs a commutative operator, so it gives way to"));
  EXPECT_NE(select(key).algorithm->name, "ring");
}

TEST(Tuning, RulesHoldWithinTheirRangesAndLevel) {
  const Policy policy{parse_tuning(sample_tuning, "t.toml").rules};
  const auto bcast = [&](int ranks, std::size_t bytes, int nodes) {
    SelectionKey key{.kind = Collective::bcast, .ranks = ranks, .bytes = bytes, .policy = &policy};
    key.layout.nodes = nodes;
    return decide(key).rule == nullptr ? "model" : chosen(policy, key);
  };
  EXPECT_EQ(bcast(5, 4096, 5), "nary:3");
  EXPECT_EQ(bcast(5, 4097, 5), "chain");
  EXPECT_EQ(bcast(4, 4097, 4), "model");
  EXPECT_EQ(bcast(5, 4097, 1), "model");
}

TEST(Tuning, ItsModelChangesTheDefault) {
  const SelectionKey key{
      .kind = Collective::allreduce, .ranks = 16, .bytes = 256 << 10, .layout = {.nodes = 16}};
  const Policy distant{.model = parse_tuning("version=1\nmodel.network.latency=1e4", "").model};
  EXPECT_EQ(chosen(distant, key), "recursive_king:4");
  EXPECT_THAT(chosen({}, key), testing::StartsWith("reduce_scatter_allgather"));
}

TEST(Tuning, ReadsTheSameHoweverItWasSaved) {
  const std::string plain = format_tuning(parse_tuning(sample_tuning, ""));
  EXPECT_THAT(plain, HasSubstr("max_bytes = 4096\nalgorithm = \"nary\"\nradix = 3\n"));
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : sample_tuning) windows += letter == '\n' ? "\r\n" : std::string{letter};
  EXPECT_EQ(format_tuning(parse_tuning(windows, "")), plain);
  EXPECT_EQ(format_tuning(parse_tuning(plain, "")), plain);
  for (const std::string size : {"4096", "'4096'", "'4K'", "'4KiB'"}) {
    std::string text{sample_tuning};
    EXPECT_EQ(format_tuning(parse_tuning(text.replace(text.find("\"4k\""), 4, size), "")), plain);
  }
}

TEST(Tuning, NamesTheFileAndTheLineOfEachMistake) {
  for (const auto& [right, wrong, words] : std::vector<std::array<std::string, 3>>{
           {"version = 1", "", "t.toml:1: a tuning file must start with version = 1"},
           {"version = 1", "version = 2", "t.toml:1: this Weft reads only version = 1"},
           {"version = 1", "version = '1'", "t.toml:1: version must be a whole number"},
           {"= 30", "= -1", "t.toml:3: latency must be from 0"},
           {"= 30", "= nan", "t.toml:3: latency must be from 0"},
           {"latency", "latence", "t.toml:3: 'latence' is not a key here; they are"},
           {"\"bcast\"", "bcast", "t.toml:6: "},
           {"\"bcast\"", "\"cast\"", "t.toml:6: 'cast' is not a collective"},
           {"\"4k\"", "\"4 pages\"", "t.toml:7: max_bytes must be a size"},
           {"\"4k\"", "-4", "t.toml:7: max_bytes must be a size"},
           {"\"4k\"", "4\nmin_bytes = 5", "t.toml:7: max_bytes is below min_bytes"},
           {"\"nary\"", "\"ring\"", "t.toml:8: bcast has no algorithm 'ring'; it has knomial"},
           {"\"nary\"", "\"chain\"", "t.toml:9: chain takes no radix"},
           {"radix = 3", "radix = 1", "t.toml:9: radix must be a whole number from 2"},
           {"algorithm = \"chain\"", "", "t.toml:11: the rule has no algorithm"}}) {
    std::string text{sample_tuning};
    text.replace(text.find(right), right.size(), wrong);
    EXPECT_THAT([&] { parse_tuning(text, "t.toml"); }, ThrowsMessage<Error>(HasSubstr(words)));
  }
  EXPECT_THAT([] { read_tuning("/"); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_THAT([] { read_tuning("/dev/zero"); }, ThrowsMessage<Error>(HasSubstr("at most 1 MiB")));
}

}  // namespace
}  // namespace weft::impl

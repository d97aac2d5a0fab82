// What a rank and a launcher read from each other. tests/cli has the two ends talk.
#include <gtest/gtest.h>

#include <vector>

#include <map>
#include "base/error.hpp"
#include "process/pmi_line.hpp"
#include "process/process_mapping.hpp"

namespace weft::impl {
namespace {

TEST(PmiLine, FindsWordsInAnyOrder) {
  const PmiLine line{" value=a=b  rc=-1 stray cmd=get_result keylen=3 key="};
  EXPECT_EQ(line.word("cmd"), "get_result");
  EXPECT_EQ(line.word("value"), "a=b");
  EXPECT_EQ(line.word("key"), "");
  EXPECT_EQ(line.number("rc"), -1);
  EXPECT_FALSE(line.find("stray"));
  EXPECT_THROW((void)line.word("val"), Error);
  EXPECT_THROW((void)line.number("cmd"), Error);
}

TEST(PmiLineBuffer, GivesTheSameLinesHoweverTheyAreCut) {
  const std::string_view stream = "cmd=a\n\ncmd=b x=1\ncmd=unfinished";
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    PmiLineBuffer buffer;
    std::vector<std::string> lines;
    for (const std::string_view piece : {stream.substr(0, cut), stream.substr(cut)}) {
      buffer.append(piece);
      while (const auto line = buffer.next()) lines.push_back(line->text());
    }
    EXPECT_EQ(lines, (std::vector<std::string>{"cmd=a", "", "cmd=b x=1"}));
  }
}

TEST(PmiLineBuffer, RefusesALongLineBeforeItEnds) {
  PmiLineBuffer buffer;
  buffer.append(std::string(PmiLineBuffer::longest_request, 'x'));
  EXPECT_FALSE(buffer.next());
  buffer.append("x");
  EXPECT_THROW(buffer.next(), Error);
}

std::string hosts(std::string_view text, int processes) {
  const auto mapping = ProcessMapping::parse(text, processes);
  if (!mapping) return "unreadable";
  std::string digits;
  for (int i = 0; i < processes; ++i) digits += std::to_string(mapping->host_of(Process{i}));
  return digits;
}

TEST(ProcessMapping, RepeatsItsBlocks) {
  EXPECT_EQ(hosts("(vector,(0,1,1))", 3), "000");
  EXPECT_EQ(hosts("(vector,(0,3,1))", 7), "0120120");
  EXPECT_EQ(hosts("(vector,(0,2,2),(2,1,3),(0,1,1))", 11), "00112220001");
  EXPECT_EQ(hosts("(vector,(1,2,1),(0,3,1))", 9), "012012012");
  EXPECT_EQ(hosts("(vector,(2,1,1),(0,2,1))", 7), "0121212");
  const auto huge = ProcessMapping::parse("(vector,(0,1000000,128))", 128'000'000);
  EXPECT_EQ(huge ? huge->host_of(Process{127'999'999}) : -1, 999'999);
}

TEST(ProcessMapping, ReadsSingleHostsAndBrackets) {
  EXPECT_EQ(hosts("(vector,0)", 2), "00");
  EXPECT_EQ(hosts("(vector,(0,2,1),0)", 3), "010");
  EXPECT_EQ(hosts("(vector,0,(1,1,3))", 4), "0111");
  EXPECT_EQ(hosts("(vector,[(0,2,1)]x2)", 4), "0101");
  EXPECT_EQ(hosts("(vector,3,[(0,2,2),5]x2,4,[1,0]x3,2)", 19), "0112231122342121215");
  EXPECT_EQ(hosts("(vector,[0,1]x2147483647)", 3), "010");
}

TEST(ProcessMapping, DoesNotGuessAtProcessesThatBracketsLeaveOut) {
  EXPECT_EQ(hosts("(vector,[(0,2,1)]x2)", 5), "unreadable");
}

TEST(ProcessMapping, AnswersAsAListWouldWhateverThePlacement) {
  constexpr int processes = 7;  // each on one of four hosts, which takes two bits
  for (int placement = 0; placement < 1 << 2 * processes; ++placement) {
    const auto name_of = [&](int process) { return std::to_string(placement >> 2 * process & 3); };
    const std::string text = ProcessMapping::from_names(processes, name_of).spell();
    const ProcessMapping mapping =
        ProcessMapping::parse(text, processes).value_or(ProcessMapping{});
    std::map<std::string, int> numbers;
    std::vector<std::vector<Process>> members;
    for (int process = 0; process < processes; ++process) {
      const int host = numbers.try_emplace(name_of(process), numbers.size()).first->second;
      ASSERT_EQ(mapping.host_of(Process{process}), host) << text;
      members.resize(numbers.size());
      members[host].emplace_back(process);
    }
    ASSERT_EQ(mapping.count_hosts(), members.size()) << text;
    for (int host = 0; host < mapping.count_hosts(); ++host) {
      ASSERT_EQ(mapping.first_on(host), members[host].front()) << text;
      ASSERT_TRUE(std::ranges::equal(mapping.on_host(host).members(), members[host])) << text;
    }
  }
}

TEST(ProcessMapping, AHostOfARepeatingMappingHasAProcessOfEachTurn) {
  const auto mapping = ProcessMapping::parse("(vector,(0,3,2))", 15).value_or(ProcessMapping{});
  EXPECT_TRUE(std::ranges::equal(mapping.on_host(1).members(), std::vector{2, 3, 8, 9, 14}));
  EXPECT_TRUE(mapping.as_consecutive().empty());
  EXPECT_FALSE(mapping.is_round_robin());
}

TEST(ProcessMapping, RefusesOtherText) {
  for (const char* const text :
       {"", "(vector)", "(vector,())", "(vector,(0,1))", "(vector,(0,1,1)", "(vector,(0,0,1))",
        "(vector,(-1,1,1))", "(vector,(0,1,x))", "(matrix,(0,1,1))", "(vector,(2147483647,2,1))",
        "(vector,0,)", "(vector,0))", "(vector,[0]x0,1)", "(vector,[0],1)", "(vector,[[0]x2]x2)",
        "(vector,[]x2)", "(vector,9999999999)"}) {
    EXPECT_EQ(hosts(text, 1), "unreadable") << text;
  }
}

}  // namespace
}  // namespace weft::impl

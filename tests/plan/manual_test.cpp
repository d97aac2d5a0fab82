// docs/algorithms.md lists exactly the algorithms that there are, each with its radices.
#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "base/text.hpp"
#include "plan/select/selection.hpp"

namespace weft::impl {
namespace {

// As in `bcast=knomial:k`, from the tables that start with these two columns.
std::set<std::string> listed_in_manual() {
  std::set<std::string> listed;
  std::ifstream page{MANUAL};
  std::string collectives;
  bool is_in_table = false;
  for (std::string line; std::getline(page, line);) {
    const bool is_row = is_in_table && line.starts_with("| ");
    is_in_table = line.starts_with("| Collective | Algorithm |") || (is_in_table && !line.empty());
    if (!is_row) continue;
    const auto cells = split(line, "|");
    if (cells.at(0) != " ") collectives = cells.at(0);
    for (const std::string_view collective : split(collectives, ", ")) {
      for (const std::string_view name : split(cells.at(1), "`, ")) {
        if (name != "†") listed.insert(std::string{collective} + "=" + std::string{name});
      }
    }
  }
  return listed;
}

TEST(Manual, ListsEveryAlgorithm) {
  std::set<std::string> existing;
  for (const Collective kind : all_collectives()) {
    for (const Algorithm& algorithm : algorithms_of(kind)) {
      std::string entry = std::string{name_of(kind)} + "=" + std::string{algorithm.name};
      for (int radix = 0; radix < algorithm.traits.radices; ++radix) entry += ":k";
      existing.insert(entry);
    }
  }
  EXPECT_THAT(listed_in_manual(), testing::ContainerEq(existing));
}

}  // namespace
}  // namespace weft::impl

#pragma once

#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace weft::test {

/// The ranks of the world that `WEFT_NODES` puts on one node with `rank`: all, if it is not set.
inline std::vector<int> ranks_beside(int rank, int size) {
  const char* const variable = std::getenv("WEFT_NODES");
  std::istringstream list{variable != nullptr ? variable : "0"};
  std::vector<std::string> nodes;
  for (std::string node; std::getline(list, node, ',');) nodes.push_back(node);
  std::vector<int> ranks;
  for (int other = 0; other < size; ++other) {
    if (nodes[other % nodes.size()] == nodes[rank % nodes.size()]) ranks.push_back(other);
  }
  return ranks;
}

/// Whether the job's network, if it has one, is libfabric's. Weft's own TCP has no remote memory.
inline bool is_on_libfabric() { return std::getenv("FI_PROVIDER") != nullptr; }

}  // namespace weft::test

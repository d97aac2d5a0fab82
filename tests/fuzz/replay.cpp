// Stands in for libFuzzer in an ordinary build. It gives a target each file of a folder, and
// seeded variations of it.
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <vector>

#include "fuzz/input.hpp"

int main(int /*count*/, char** arguments) {  // NOLINT(bugprone-exception-escape)
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator{arguments[1]}) {
    std::ifstream file{entry.path(), std::ios::binary};
    const std::vector<std::uint8_t> original{std::istreambuf_iterator<char>{file}, {}};
    for (unsigned seed = 0; seed < 200; ++seed) {
      std::mt19937 random{seed};
      std::vector<std::uint8_t> bytes = original;
      for (unsigned changes = seed % 5; changes > 0; --changes) {
        bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random() >> (random() % 32));
      }
      LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    }
    ++files;
  }
  return files > 0 ? 0 : 1;
}

// Sorts strings across all ranks, so that each ends with one stretch of the whole.
#include <weft/serialized.hpp>
#include <weft/weft.hpp>

#include <algorithm>
#include <cstdio>
#include <random>

using Strings = std::vector<std::string>;

Strings merged(const std::vector<Strings>& parts) {
  Strings all;
  for (const Strings& part : parts) all.insert(all.end(), part.begin(), part.end());
  std::ranges::sort(all);
  return all;
}

int main() {
  weft::Job job;
  const weft::Communicator& world = job.world();
  std::mt19937 random(world.rank());
  Strings words(10'000);
  for (std::string& word : words) word = std::to_string(random() % (1 + random() % 1'000'000));

  std::vector<Strings> samples, buckets(world.size()), received;
  world.allgather(weft::serialized(Strings(&words[0], &words[64])), weft::serialized(samples));
  const Strings sample = merged(samples);
  for (std::string& word : words) {
    const auto place = std::ranges::lower_bound(sample, word) - sample.begin();
    buckets[place * buckets.size() / (sample.size() + 1)].push_back(std::move(word));
  }
  world.alltoall(weft::serialized(buckets), weft::serialized(received));
  words = merged(received);

  const auto first = world.exscan(words.size(), weft::sum);
  std::printf("rank %d has %zu words from position %zu on\n", +world.rank(), words.size(), first);
}

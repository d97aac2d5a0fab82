// A rank of a job that meets through the files of a folder.
//
//   store_job FOLDER RANK SIZE SCENARIO
#include <unistd.h>
#include <weft/weft.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

namespace {

class FolderStore final : public weft::Store {
 public:
  explicit FolderStore(std::filesystem::path folder) : folder_{std::move(folder)} {
    create_directories(folder_);
  }

  void set(const std::string& key, const std::string& value) override {
    std::ofstream{path_of(key + "~"), std::ios::binary} << value;
    rename(path_of(key + "~"), path_of(key));
  }
  std::string get(const std::string& key) override {
    for (int tries = 0; !exists(path_of(key)); ++tries) {
      if (tries == patience) throw std::runtime_error{"nobody has set it"};
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    std::ifstream file{path_of(key), std::ios::binary};
    return {std::istreambuf_iterator<char>{file}, {}};
  }

  int patience = 60'000;

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string key) const {
    std::ranges::replace(key, '/', '+');
    return folder_ / key;
  }

  std::filesystem::path folder_;
};

void run(const std::filesystem::path& folder, weft::Rank rank, int size,
         std::string_view scenario) {
  auto store = std::make_shared<FolderStore>(folder / "first");
  if (scenario == "absent") store->patience = 100;
  {
    weft::Job job{store, rank, size};
    const int total = job.world().allreduce(rank + 1, weft::sum);
    std::printf("first: %d\n", total);
    if (scenario == "loss" && job.world().allgather(rank).back() == rank) {
      std::fflush(stdout);
      ::_exit(0);
    }
    try {
      job.world().barrier();
    } catch (const weft::Error& error) {
      std::printf("%s\n", error.what());
      std::printf("survivors: %d\n", job.world().shrink().size());
      return;
    }
  }
  store->patience = 0;  // the second job has no need of the first store
  if (scenario == "resize") ++size;
  weft::Job job{std::make_shared<FolderStore>(folder / "second"), rank, size};
  const std::vector<int> all = job.world().alltoall(std::vector<int>(size, rank));
  std::printf("second: %d\n", all.back());
  job.world().barrier();
}

}  // namespace

int main(int count, char** words) try {
  if (count != 5) return 2;
  run(words[1], weft::Rank{std::stoi(words[2])}, std::stoi(words[3]), words[4]);
} catch (const std::exception& error) {
  std::printf("caught: %s\n", error.what());
  return 1;
}

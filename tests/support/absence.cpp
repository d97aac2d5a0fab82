#include "support/absence.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace weft::test {

using namespace std::chrono_literals;

int count_engine_threads() {
  int count = 0;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    std::getline(std::ifstream{thread.path() / "comm"}, name);
    count += name.starts_with("weft-engine") ? 1 : 0;
  }
  return count;
}

bool eventually(const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

Absence& Absence::of_world() {
  static Absence absence;
  return absence;
}

Absence::Absence() {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  std::array owner{::getpid(), ::memfd_create("absence", 0)};
  EXPECT_EQ(::ftruncate(owner[1], sizeof(int)), 0);
  MPI_Bcast(owner.data(), 2, MPI_INT, 0, MPI_COMM_WORLD);
  const std::string path = "/proc/" + std::to_string(owner[0]) + "/fd/" + std::to_string(owner[1]);
  const int file = ::open(path.c_str(), O_RDWR);
  arrivals_ =
      static_cast<int*>(::mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  ::close(file);
}

void Absence::be_late() {
  if (turn_++ % ranks_ == rank_) std::this_thread::sleep_for(30ms);
}

void Absence::meet() {
  const std::atomic_ref arrivals{*arrivals_};
  ++arrivals;
  ++meetings_;
  EXPECT_TRUE(eventually([&] { return arrivals >= meetings_ * ranks_; })) << "a rank is missing";
}

}  // namespace weft::test

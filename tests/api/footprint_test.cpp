// How much memory large lent buffers and tables take. Each test prints its figures.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "api/zero_copy_fixture.hpp"
#include "support/process_status.hpp"

namespace weft::test {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t gibibyte = 1 << 30;
constexpr std::size_t words = gibibyte / sizeof(long);
constexpr Action<int, long> lend{1};

double in_mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / mebibyte; }

bool counts_up(std::span<const long> values) {
  return values.size() == words &&
         std::ranges::all_of(values, [next = 0L](long value) mutable { return value == next++; });
}

/// The pages of the node's shared file, which resident sizes miss where they are not mapped.
std::size_t shared_file_bytes() {
  for (const auto& descriptor : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    struct stat file{};
    if (std::filesystem::read_symlink(descriptor).string().starts_with("/memfd:weft") &&
        ::stat(descriptor.path().c_str(), &file) == 0) {
      return static_cast<std::size_t>(file.st_blocks) * 512;
    }
  }
  throw std::runtime_error{"the node's shared file is not open"};
}

class Footprint : public Lending {
 protected:
  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer's shadow grows with the memory that is touched";
#endif
    std::ofstream{"/proc/self/clear_refs"} << "5";  // resets the peak
    at_start = status_bytes("VmHWM");
  }

  /// Rank 0 lends `source` to rank 1, into `landing` unless that is empty.
  void lend_and_measure(const char* name, std::span<long> source, std::span<long> landing) {
    std::iota(source.begin(), source.end(), 0L);
    Dispatcher dispatcher{world};
    const auto choose = [&](Announcement<int, long>& message) {
      if (!landing.empty()) message.receive_into(0, landing);
    };
    bool is_whole = false;
    dispatcher.add(lend, choose,
                   [&](Delivery<int, long>& message) { is_whole = counts_up(message.buffer(0)); });
    world.barrier();
    if (me == 0) dispatcher.invoke(lend, Rank{1}, 0, {source}).wait();
    dispatcher.drain();
    EXPECT_EQ(is_whole, me == 1);
    const std::size_t rise = status_bytes("VmHWM") - at_start;
    EXPECT_NEAR(in_mebibytes(rise), 1024, 16);
    const std::vector rises = of_all(in_mebibytes(rise) - 1024);
    if (me != 0) return;
    std::cout << name << ": beyond the buffers, the sender's peak rose by " << rises[0]
              << " MiB and the receiver's by " << rises[1] << " MiB\n";
  }

  std::size_t at_start = 0;
};

TEST_F(Footprint, LendingAVectorIntoAVector) {
  std::vector<long> own(words);
  lend_and_measure("vector to vector", std::span{own}.first(me == 0 ? words : 0), own);
}

TEST_F(Footprint, LendingPoolMemoryIntoThePool) {
  Buffer<long> own(me == 0 ? words : 0, uninitialized);
  lend_and_measure("pool to pool", own, {});
}

TEST_F(Footprint, ATableCostsItsNodeOneCopy) {
  const auto private_bytes = [&] {
    std::size_t bytes = status_bytes("RssAnon");
    world.allreduce(bytes, sum);
    return bytes;
  };
  const std::size_t before = private_bytes() + shared_file_bytes();
  world.barrier();
  SharedTable table = share<long>(world, last, words, [](std::span<long> values) {
    std::iota(values.begin(), values.end(), 0L);
  });
  EXPECT_TRUE(counts_up(table));
  const std::size_t with_table = private_bytes() + shared_file_bytes();
  EXPECT_NEAR(in_mebibytes(with_table - before), 1024, 16);
  if (me == 0) {
    std::cout << "a table of 1024 MiB on " << ranks << " ranks took "
              << in_mebibytes(with_table - before) << " MiB in all\n";
  }
  world.barrier();
  table = {};
  world.barrier();
  EXPECT_LT(private_bytes() + shared_file_bytes(), before + 16 * mebibyte);
}

}  // namespace
}  // namespace weft::test

#include "process/cpu_quota.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace weft::impl {
namespace {

class CpuQuota : public testing::Test {
 protected:
  ~CpuQuota() override { std::filesystem::remove_all(root_); }

  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((root_ / file).parent_path());
    std::ofstream{root_ / file} << text << '\n';
  }

  [[nodiscard]] std::optional<double> quota_of(const std::string& groups) const {
    write("own", groups);
    return cpu_quota(root_ / "own", root_);
  }

 private:
  std::filesystem::path root_ = testing::TempDir() + "groups." + std::to_string(::getpid());
};

TEST_F(CpuQuota, IsTheTightestOfAGroupAndItsAncestors) {
  write("job/step/cpu.max", "max 100000");
  EXPECT_EQ(quota_of("0::/job/step"), std::nullopt);
  write("job/cpu.max", "150000 100000");
  write("cpu.max", "400000 100000");
  EXPECT_EQ(quota_of("0::/job/step"), 1.5);
  EXPECT_EQ(quota_of("0::/a/path/of/the/host"), 4);
}

TEST_F(CpuQuota, IsFoundInVersionOne) {
  write("cpu,cpuacct/job/cpu.cfs_period_us", "100000");
  write("cpu,cpuacct/job/cpu.cfs_quota_us", "-1");
  const std::string groups = "5:cpuset:/job\n3:cpu,cpuacct:/job";
  EXPECT_EQ(quota_of(groups), std::nullopt);
  write("cpu,cpuacct/job/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(quota_of(groups), 0.5);
}

}  // namespace
}  // namespace weft::impl

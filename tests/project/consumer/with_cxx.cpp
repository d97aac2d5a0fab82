#include <weft/weft.hpp>

#include <cstdio>
#include <vector>

int main() {
  weft::Job job;
  std::vector<int> sum{job.world().rank() + 1};
  job.world().allreduce(sum, weft::sum);
  std::printf("%d\n", sum[0]);
}

#include <weft/weft.hpp>

#include <vector>

int main() {
  weft::Job job;  // joins its launcher's job, or runs alone
  weft::Communicator& world = job.world();
  std::vector<double> gradient(1 << 20, world.rank());
  weft::Request sum = world.iallreduce(gradient, weft::sum);  // in place; runs in the background
  // compute
  sum.wait();
  // NOLINTNEXTLINE(bugprone-integer-division): the product is even
  return gradient[0] == world.size() * (world.size() - 1) / 2 ? 0 : 1;
}

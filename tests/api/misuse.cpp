// Calls that must not compile. The test defines MISUSE as one of them; without that, all is well.
#include <weft/weft.hpp>

#include <vector>

struct Point {
  double x;
  double y;
};

void misuse(const weft::Communicator& world, std::vector<int>& ints, const std::vector<int>& fixed,
            std::vector<double>& doubles, std::vector<bool>& bits,
            std::vector<std::vector<int>>& nested, Point& point, weft::Rank rank) {
  using namespace weft;
  world.send(point, rank);
  world.allgather(fixed, ints);
  world.allreduce(doubles, sum);
  world.send(bits.size() + nested.size(), rank);
#ifdef MISUSE
  static_cast<void>(MISUSE);
#endif
}

// A plug-in on the C++ API alone, for plug_in_host.c.
#include <weft/weft.hpp>

#include <optional>
#include <vector>

namespace {
std::optional<weft::Job> job;
}

extern "C" void join() { job.emplace(); }
extern "C" void leave() { job.reset(); }

/// Takes the number that the host has sent through MPI, and gives the sum of those of all ranks.
extern "C" int sum_of_received() {
  std::vector<int> number(1);
  job->world().receive(number, weft::any_source, weft::Tag{7});
  job->world().allreduce(number, weft::sum);
  return number[0];
}

// A job for the tests of WEFT_TRACE. It uses both APIs, a named thread, and the engine.
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>
#include <weft/weft.hpp>

#include <future>
#include <thread>
#include <vector>

int main(int count, char** words) {
  weft::Job job;
  MPI_Init(nullptr, nullptr);
  const weft::Communicator& world = job.world();
  std::thread{[&] {
    pthread_setname_np(pthread_self(), count > 1 ? words[1] : "helper");
    MPI_Barrier(MPI_COMM_WORLD);
  }}.join();

  std::vector<int> values(1 << 18, 1);
  std::promise<void> summed;
  world.iallreduce(values, weft::sum).then(weft::RunIn::engine, [&](weft::Request& ended) {
    ended.wait();
    summed.set_value();
  });
  summed.get_future().wait();

  int found = 0;
  for (int poll = 0; poll < 1000; ++poll) {
    MPI_Iprobe(world.rank(), 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
  return chdir("/") == 0 && values.back() == world.size() ? 0 : 1;
}

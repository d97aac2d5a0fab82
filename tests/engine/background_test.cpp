// Work that ends while its caller is away. tests/api does the same for every collective.
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "api/fixture.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

constexpr int long_length = 1 << 20;

class Background : public Api {
 protected:
  /// Returns, with no call of the library, once it has arrived on every rank.
  void expect_arrival(const int& place, int expected) {
    EXPECT_TRUE(eventually([&] { return peek(place) == expected; }));
    absence.meet();
  }

  Absence& absence = Absence::of_world();
  const int sum_of_ranks = ranks * (ranks - 1) / 2;
};

TEST_F(Background, BarrierLetsThrough) {
  for (int waiter = 0; waiter < ranks; ++waiter) {
    absence.be_late();
    Request barrier = world.ibarrier();
    if (me == waiter) barrier.wait();
    absence.meet();
    barrier.wait();
  }
}

TEST_F(Background, LongMessagesArrive) {
  for (const int length : {20'000, long_length}) {
    const Ints outgoing = count_from(me + 1, length);
    Ints incoming(length);
    Request receiving = world.ireceive(incoming, previous);
    absence.be_late();
    Request sending = world.isend(outgoing, next);
    expect_arrival(incoming.back(), previous + length);
    receiving.wait();
    EXPECT_EQ(incoming, count_from(previous + 1, length));
  }
}

// The receiver waits, so only the sender's engine can bring what found no room at first.
TEST_F(Background, ABurstOfShortSendsGoesOut) {
  const Ints outgoing = count_from(0, 2000);
  std::vector<Request> sends;
  sends.reserve(outgoing.size());
  for (std::size_t index = 0; me == 0 && index < outgoing.size(); ++index) {
    sends.push_back(world.isend(outgoing[index], last));
  }
  Ints incoming(me == last ? outgoing.size() : 0);
  if (me == last) std::this_thread::sleep_for(std::chrono::milliseconds{30});
  for (int& value : incoming) world.receive(value, Rank{0});
  absence.meet();
  wait_all(sends);
  EXPECT_TRUE(me != last || incoming == outgoing);
}

TEST_F(Background, ReceivesThatAreLeftToTheEngineMatchInOrder) {
  const std::vector outgoing{count_from(1, long_length), count_from(2, 1),
                             count_from(3, long_length)};
  std::vector<Request> requests;
  requests.reserve(2 * outgoing.size());
  for (const Ints& message : outgoing) requests.push_back(world.isend(message, next));
  world.exchange(0, next, *std::make_unique<int>(), previous, Tag{1});  // every RTS is sent
  std::vector incoming(3, Ints(long_length));
  for (Ints& message : incoming) requests.push_back(world.ireceive(message, any_source, Tag{0}));
  wait_all(requests);
  for (int index = 0; index < 3; ++index) EXPECT_EQ(incoming[index].front(), index + 1);
}

TEST_F(Background, StridedDataIsPacked) {
  const Layout<int> even = strided<int>({.count = long_length, .stride = 2});
  Ints data(std::size_t{2} * long_length, me + 1);
  absence.be_late();
  Request total = world.iallreduce(even.of(data), sum);
  expect_arrival(data[2 * long_length - 2], sum_of_ranks + ranks);
  total.wait();
  EXPECT_EQ(data.back(), me + 1);
}

TEST_F(Background, PersistentCollectivesRunAgain) {
  Ints data(long_length);
  Request total = world.persistent_allreduce(data, sum);
  for (int round = 1; round <= 3; ++round) {
    std::ranges::fill(data, round);
    absence.be_late();
    total.start();
    expect_arrival(data.back(), round * ranks);
    total.wait();
  }
}

TEST_F(Background, AResultWithGapsIsUnpacked) {
  MPI_Datatype even = MPI_DATATYPE_NULL;
  MPI_Type_vector(3, 1, 2, MPI_INT, &even);
  MPI_Type_commit(&even);
  Ints news(5, me == 0 ? 7 : 0);
  MPI_Request request = MPI_REQUEST_NULL;
  if (me == 0) ::usleep(30'000);  // so that no other rank ends within its call
  MPI_Ibcast(news.data(), 1, even, 0, MPI_COMM_WORLD, &request);
  expect_arrival(news.back(), 7);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&even);
}

TEST_F(Background, HandlesMayBeFreedInFlight) {
  MPI_Comm twin = MPI_COMM_NULL;
  MPI_Datatype even = MPI_DATATYPE_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &twin);
  MPI_Type_vector(long_length, 1, 2, MPI_INT, &even);
  MPI_Type_commit(&even);
  // The freed send has no end that could be waited for, and so its buffer has none.
  static const Ints outgoing(std::size_t{2} * long_length, me + 1);
  Ints incoming(std::size_t{2} * long_length);
  Ints news(std::size_t{2} * long_length, me == 0 ? 7 : 0);
  std::array<MPI_Request, 3> requests{};
  absence.be_late();
  MPI_Irecv(incoming.data(), 1, even, previous, 0, twin, requests.data());
  MPI_Ibcast(news.data(), 1, even, 0, twin, &requests[1]);
  MPI_Isend(outgoing.data(), 1, even, next, 0, twin, &requests[2]);
  MPI_Request_free(&requests[2]);
  MPI_Type_free(&even);
  MPI_Comm_free(&twin);
  expect_arrival(incoming[2 * long_length - 2], previous + 1);
  expect_arrival(news[2 * long_length - 2], 7);
  EXPECT_EQ(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE), MPI_SUCCESS);
}

TEST_F(Background, AnErrorReachesTheWaitWithItsCause) {
  const Ints outgoing(long_length, 5);
  Ints incoming(long_length / 2);
  Request receiving = world.ireceive(incoming, previous);
  const Request sending = world.isend(outgoing, next);
  expect_arrival(incoming.back(), 5);
  EXPECT_ERROR(truncated, "4194304 bytes", receiving.wait());
}

TEST_F(Background, AResultIsReadyBeforeTheNetworkIsDone) {
  if (ranks == 1) return;
  const Algorithm forward = [](PlanBuilder& plan) {
    if (plan.rank() == 0) plan.receive(plan.output(), Rank{1});
    if (plan.rank() != 1) return;
    const Slice staged = plan.scratch(plan.input().size());
    plan.copy(staged, plan.input());
    plan.send(staged, Rank{0});
  };
  Ints outgoing = count_from(me, long_length);
  Ints incoming(long_length);
  if (me != 0) world.irun(forward, outgoing, incoming, sum).wait();
  std::ranges::fill(outgoing, 0);
  absence.meet();
  if (me == 0) {
    world.irun(forward, outgoing, incoming, sum).wait();
    EXPECT_EQ(incoming, count_from(1, long_length));
  }
  absence.meet();
}

TEST_F(Background, AForkedChildMayExit) {
  Ints data(long_length, me);
  absence.be_late();
  Request total = world.iallreduce(data, sum);
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child == 0) std::exit(3);
  int status = 0;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 3) << status;
  total.wait();
  EXPECT_EQ(data, Ints(long_length, sum_of_ranks));
}

TEST_F(Background, HasAsManyThreadsAsItIsTold) {
  Ints data(long_length);
  world.iallreduce(data, sum).wait();
  const char* const told = std::getenv("WEFT_ENGINE_THREADS");
  EXPECT_TRUE(eventually([&] { return count_engine_threads() == (told ? std::stoi(told) : 1); }));
}

TEST_F(Background, OppositeOrdersOnTwoCommunicatorsEnd) {
  const Communicator other = world.duplicate();
  std::vector data(8, Ints(long_length / 4, me));
  std::vector<Request> requests;
  for (int turn = 0; turn < 8; ++turn) {
    const int index = (turn + me % 2 * 4) % 8;
    requests.push_back((index < 4 ? world : other).iallreduce(data[index], sum));
  }
  for (const Ints& result : data) expect_arrival(result.back(), sum_of_ranks);
  wait_all(requests);
  for (const Ints& result : data) EXPECT_EQ(result, Ints(long_length / 4, sum_of_ranks));
}

TEST_F(Background, PersistentCollectivesEndInOppositeOrders) {
  std::vector data(4, Ints(long_length / 4, me));
  std::vector<Request> requests;
  requests.reserve(data.size());
  for (Ints& values : data) requests.push_back(world.persistent_allreduce(values, sum));
  if (me % 2 == 1) std::ranges::reverse(requests);
  start_all(requests);
  wait_all(requests);
  for (const Ints& result : data) EXPECT_EQ(result, Ints(long_length / 4, sum_of_ranks));
}

}  // namespace
}  // namespace weft::test

// Many collectives in flight at once, and collectives among threads.
#include <algorithm>
#include <random>
#include <thread>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

/// One of several kinds of collective, of a size that depends on its number, with its own buffer.
class Work {
 public:
  Work(const Communicator& world, int number)
      : world_{world},
        number_{number},
        length_{number % 7 == 0 ? 20'000 : 1 + number},
        root_{number % world.size()},
        data_(number % 4 == 2 ? length_ * world.size() : length_) {}

  Request start() {
    load();
    if (number_ % 4 == 0) return world_.iallreduce(data_, sum);
    if (number_ % 4 == 1) return world_.ibcast(data_, root_);
    return number_ % 4 == 2 ? world_.iallgather(data_) : world_.iscan(data_, sum);
  }

  Request make_persistent() {
    if (number_ % 4 == 0) return world_.persistent_allreduce(data_, sum);
    if (number_ % 4 == 1) return world_.persistent_bcast(data_, root_);
    return number_ % 4 == 2 ? world_.persistent_allgather(data_)
                            : world_.persistent_scan(data_, sum);
  }

  void load(int round = 0) {
    base_ = 1000 * round + number_;
    std::ranges::fill(data_, base_ + world_.rank());
  }

  void check() const {
    const auto total = [&](int ranks) { return ranks * base_ + ranks * (ranks - 1) / 2; };
    for (int index = 0; index < static_cast<int>(data_.size()); ++index) {
      const int expected[] = {total(world_.size()), base_ + root_, base_ + index / length_,
                              total(world_.rank() + 1)};
      if (data_[index] != expected[number_ % 4]) FAIL() << "work " << number_ << " at " << index;
    }
  }

 private:
  const Communicator& world_;
  int number_;
  int length_;
  Rank root_;
  int base_ = 0;
  Ints data_;
};

std::vector<Work> make_work(const Communicator& world, int count) {
  std::vector<Work> all;
  all.reserve(count);
  for (int number = 0; number < count; ++number) all.emplace_back(world, number);
  return all;
}

using Outstanding = Api;

TEST_F(Outstanding, AHundredCollectivesAreWaitedForInReverse) {
  std::vector<Work> work = make_work(world, 100);
  std::vector<Request> requests(work.size());
  std::ranges::transform(work, requests.begin(), &Work::start);
  for (int number = 99; number >= 0; --number) {
    requests[number].wait();
    work[number].check();
  }
}

TEST_F(Outstanding, BlockingCollectivesPassBetweenNonblockingOnes) {
  std::vector<Work> work = make_work(world, 50);
  std::vector<Request> requests;
  for (Work& each : work) {
    requests.push_back(each.start());
    int one = 1;
    world.allreduce(one, sum);
    EXPECT_EQ(one, ranks);
  }
  std::ranges::shuffle(requests, std::mt19937(me));
  wait_all(requests);
  std::ranges::for_each(work, &Work::check);
}

TEST_F(Outstanding, PersistentCollectivesStartInOppositeOrders) {
  std::vector<Work> work = make_work(world, 16);
  std::vector<Request> requests(work.size());
  std::ranges::transform(work, requests.begin(), &Work::make_persistent);
  if (me % 2 == 1) std::ranges::reverse(requests);
  for (int round = 0; round < 5; ++round) {
    for (Work& each : work) each.load(round);
    start_all(requests);
    wait_all(requests);
    std::ranges::for_each(work, &Work::check);
    std::ranges::reverse(requests);
  }
}

TEST_F(Outstanding, ACollectiveAdvancesWhileItsRankWaitsForAMessage) {
  for (Work& work : make_work(world, 8)) {
    Request request = work.start();
    // Each rank goes on only once the collective has ended at the rank before it.
    if (me != 0) static_cast<void>(world.receive<int>(previous));
    request.wait();
    if (me != last) world.send(0, next);
    work.check();
  }
}

TEST_F(Outstanding, ASecondThreadDrivesACollective) {
  for (Work& work : make_work(world, 8)) {
    Request request = work.start();
    std::jthread driver{[&] {
      request.wait();
      world.send(1, me);
    }};
    EXPECT_EQ(world.receive<int>(me), 1);
    driver.join();
    work.check();
  }
}

TEST_F(Outstanding, ThreadsRunCollectivesOnCommunicatorsOfTheirOwn) {
  const Communicator others[] = {world.duplicate(), world.duplicate(), world.duplicate()};
  std::vector<std::jthread> threads;
  for (const Communicator& own : others) {
    threads.emplace_back([&own] {
      for (Work& work : make_work(own, 20)) {
        Request request = work.start();
        own.barrier();
        request.wait();
        work.check();
      }
    });
  }
}

TEST_F(Outstanding, ARequestOutlivesItsCommunicator) {
  int one = 1;
  Request request = world.duplicate().iallreduce(one, sum);
  request.wait();
  EXPECT_EQ(one, ranks);
}

}  // namespace
}  // namespace weft::test

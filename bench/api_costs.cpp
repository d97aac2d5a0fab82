// Times each convenience of the C++ API beside the same work written by hand on its plain calls,
// in turns, and prints the medians in microseconds. It fails if a result is wrong.
//
//   weft run -n 2 api_costs [PART OF A NAME]
#include <weft/serialized.hpp>
#include <weft/weft.hpp>

#include <cereal/archives/binary.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <sstream>

namespace {

using Clock = std::chrono::steady_clock;
using Counts = std::vector<std::size_t>;
using Doubles = std::vector<double>;
using Strings = std::vector<std::string>;
using weft::Rank;

void require(bool holds) {
  if (!holds) weft::Job::abort(1);
}

struct Bench {
  double microseconds_of(int repeats, const auto& call) const {
    world.barrier();
    const auto start = Clock::now();
    for (int i = 0; i < repeats; ++i) call();
    const std::chrono::duration<double, std::micro> time = Clock::now() - start;
    return world.allreduce(time.count() / repeats, weft::max);
  }

  void compare(const char* name, const auto& convenient, const auto& by_hand) const {
    if (std::string_view{name}.find(filter) == std::string_view::npos) return;
    microseconds_of(3, convenient);
    const int repeats = 1 + static_cast<int>(2000 / microseconds_of(10, by_hand));
    std::array<Doubles, 3> samples;
    for (int round = 0; round < 41; ++round) {
      samples[0].push_back(microseconds_of(repeats, convenient));
      samples[1].push_back(microseconds_of(repeats, by_hand));
      samples[2].push_back(samples[0].back() / samples[1].back());
    }
    for (Doubles& each : samples) std::ranges::sort(each);
    if (world.rank() != 0) return;
    std::printf("%-22s %8zu %10.2f %10.2f %6.2f\n", name, length, samples[0][20], samples[1][20],
                samples[2][20]);
  }

  const weft::Communicator& world;
  std::string_view filter;
  std::size_t length;
  Rank peer{1 - world.rank()};
};

void time_values(const Bench& bench) {
  const weft::Communicator& world = bench.world;
  const Doubles own(bench.length, world.rank() + 1);
  const auto reduce_to_new = [&](const auto& reduce) {
    Doubles total(own.size());
    reduce(total);
    require(total.back() == 3);
  };
  bench.compare(
      "allreduce-value", [&] { require(world.allreduce(own, weft::sum).back() == 3); },
      [&] { reduce_to_new([&](Doubles& total) { world.allreduce(own, total, weft::sum); }); });
  bench.compare(
      "iallreduce-future", [&] { require(world.iallreduce(own, weft::sum).get().back() == 3); },
      [&] {
        reduce_to_new([&](Doubles& total) { world.iallreduce(own, total, weft::sum).wait(); });
      });

  Doubles mean(own.size());
  bench.compare(
      "average", [&] { world.allreduce(own, mean, weft::average); },
      [&] {
        world.allreduce(own, mean, weft::sum);
        for (double& value : mean) value /= world.size();
      });
  bench.compare(
      "wait_for",
      [&] { require(world.iallreduce(own, mean, weft::sum).wait_for(std::chrono::minutes{1})); },
      [&] {
        weft::Request request = world.iallreduce(own, mean, weft::sum);
        for (const auto end = Clock::now() + std::chrono::minutes{1}; !request.test();)
          require(Clock::now() < end);
      });

  struct Plain {
    int first;
    double second;
  };
  const auto swapping = [&]<class T>(T) {
    return [&, in = std::vector<T>(bench.length),
            out = std::make_shared<std::vector<T>>(bench.length)] {
      world.exchange(in, bench.peer, *out, bench.peer);
    };
  };
  bench.compare("pairs", swapping(std::pair<int, double>{}), swapping(Plain{}));
}

void time_scalars(const Bench& bench) {
  const weft::Communicator& world = bench.world;
  const double own = 1;
  double total = 0;
  bench.compare(
      "allreduce-scalar", [&] { total = world.allreduce(own, weft::sum); },
      [&] { world.allreduce(own, total, weft::sum); });
  bench.compare(
      "iallreduce-scalar", [&] { total = world.iallreduce(own, weft::sum).get(); },
      [&] { world.iallreduce(own, total, weft::sum).wait(); });
}

std::string pack(const auto& value) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(value);
  return std::move(stream).str();
}

void unpack(std::string bytes, auto& value) {
  std::istringstream stream{std::move(bytes)};
  cereal::BinaryInputArchive{stream}(value);
}

void time_serialized(const Bench& bench) {
  const weft::Communicator& world = bench.world;
  const Strings own(bench.length, "a word of some length");
  Strings got;
  bench.compare(
      "serialized-exchange",
      [&] { world.exchange(weft::serialized(own), bench.peer, weft::serialized(got), bench.peer); },
      [&] {
        std::string bytes;
        world.exchange(pack(own), bench.peer, weft::resizing(bytes), bench.peer);
        unpack(std::move(bytes), got);
      });
  got = own;
  bench.compare(
      "serialized-bcast", [&] { world.bcast(weft::serialized(got), Rank{0}); },
      [&] {
        std::string bytes = world.rank() == 0 ? pack(got) : "";
        world.bcast(weft::resizing(bytes), Rank{0});
        if (world.rank() != 0) unpack(std::move(bytes), got);
      });
  std::vector<Strings> all(2, own);
  bench.compare(
      "serialized-allgather",
      [&] { world.allgather(weft::serialized(own), weft::serialized(all)); },
      [&] {
        std::string bytes;
        Counts counts;
        world.allgatherv(pack(own), weft::resizing(bytes, counts));
        unpack(bytes.substr(0, counts[0]), all[0]);
        unpack(bytes.substr(counts[0]), all[1]);
      });
  require(got == own && all[1] == own);
}

void time_irregular(const Bench& bench) {
  const weft::Communicator& world = bench.world;
  const std::vector<Doubles> sent(2, Doubles(bench.length, 1));
  std::vector<Doubles> received(2);
  Doubles flat;
  Doubles arrived;
  Counts counts(2);
  Counts their_counts(2);
  const auto flatten = [&] {
    flat.clear();
    for (int rank = 0; rank < 2; ++rank) {
      flat.insert(flat.end(), sent[rank].begin(), sent[rank].end());
      counts[rank] = sent[rank].size();
    }
  };
  const auto split = [&] {
    received[0].assign(arrived.data(), arrived.data() + their_counts[0]);
    received[1].assign(arrived.data() + their_counts[0], arrived.data() + arrived.size());
  };
  bench.compare(
      "buckets", [&] { world.alltoallv(weft::buckets(sent), weft::buckets(received)); },
      [&] {
        flatten();
        world.alltoallv(weft::blocks(flat, counts), weft::resizing(arrived, their_counts));
        split();
      });
  flatten();
  bench.compare(
      "ialltoallv-resizing",
      [&] { world.ialltoallv(weft::blocks(flat, counts), weft::resizing(arrived)).wait(); },
      [&] {
        world.ialltoall(counts, their_counts).wait();
        arrived.resize(their_counts[0] + their_counts[1]);
        world.ialltoallv(weft::blocks(flat, counts), weft::blocks(arrived, their_counts)).wait();
      });
  bench.compare(
      "ibcast-resizing", [&] { world.ibcast(weft::resizing(flat), Rank{0}).wait(); },
      [&] {
        std::size_t size = flat.size();
        world.ibcast(size, Rank{0}).wait();
        flat.resize(size);
        world.ibcast(flat, Rank{0}).wait();
      });
  bench.compare(
      "ireceive-resizing",
      [&] {
        const weft::Request send = world.isend(flat, bench.peer);
        world.ireceive(weft::resizing(arrived), bench.peer).wait();
      },
      [&] {
        const weft::Request send = world.isend(flat, bench.peer);
        arrived.resize(world.probe(bench.peer).count<double>());
        world.ireceive(arrived, bench.peer).wait();
      });
}

void time_sparse(const Bench& bench) {
  const weft::Communicator& world = bench.world;
  const std::map<Rank, Doubles> sent{{bench.peer, Doubles(bench.length, 1)}};
  std::map<Rank, Doubles> received;
  int round = 0;
  bench.compare(
      "sparse", [&] { world.sparse_alltoall(sent, received); },
      [&] {
        const weft::Tag tag{round++ % 2};
        received.clear();
        std::vector<weft::Request> sends;
        sends.reserve(sent.size());
        for (const auto& [rank, data] : sent)
          sends.push_back(world.isend(data, rank, tag, weft::SendMode::synchronous));
        for (weft::Request barrier; !barrier.active() || !barrier.test();) {
          if (const auto found = world.try_probe(weft::any_source, tag)) {
            world.receive(weft::resizing(received[found->source]), found->source, tag);
          }
          if (!barrier.active() && weft::test_all(sends)) barrier = world.ibarrier();
        }
      });
}

weft::Request reduce_twice(const weft::Communicator& world, Doubles& data) {
  co_await world.iallreduce(data, weft::max);
  co_await world.iallreduce(data, weft::max);
}

void time_chains(const Bench& bench) {
  const weft::Communicator& world = bench.world;
  Doubles data(bench.length);
  const auto reduce = [&] { return world.iallreduce(data, weft::max); };
  // A message to itself lets the program wait for the last callback inside Weft.
  const auto by_callbacks = [&] {
    reduce().then(weft::RunIn::engine, [&](weft::Request& first) {
      first.wait();
      reduce().then(weft::RunIn::engine, [&](weft::Request& second) {
        second.wait();
        world.send(0, world.rank());
      });
    });
    require(world.receive<int>(world.rank()) == 0);
  };
  bench.compare("and_then", [&] { reduce().and_then(reduce).wait(); }, by_callbacks);
  bench.compare("co_await", [&] { reduce_twice(world, data).wait(); }, by_callbacks);
}

void time_active_messages(const Bench& bench) {
  const weft::Communicator& world = bench.world;
  constexpr weft::Action<int(int)> ask{1};
  constexpr weft::Action<int> ask_by_hand{2};
  weft::Dispatcher dispatcher{world};
  dispatcher.add(ask, [](weft::Delivery<int>& message) { return message.arguments() + 1; });
  dispatcher.add(ask_by_hand, [&](weft::Delivery<int>& message) {
    world.send(message.arguments() + 1, message.sender(), weft::Tag{9});
  });
  bench.compare(
      "invoke-result",
      [&] {
        if (world.rank() == 0) require(dispatcher.invoke(ask, bench.peer, 1).get() == 2);
      },
      [&] {
        if (world.rank() != 0) return;
        dispatcher.invoke(ask_by_hand, bench.peer, 1).wait();
        require(world.receive<int>(bench.peer, weft::Tag{9}) == 2);
      });
  dispatcher.drain();
}

}  // namespace

int main(int count, char** words) {
  const weft::Job job;
  const weft::Communicator& world = job.world();
  if (world.size() != 2) {
    std::fputs("api_costs needs two ranks\n", stderr);
    return 2;
  }
  const std::string_view filter = count > 1 ? words[1] : "";
  if (world.rank() == 0)
    std::printf("%-22s %8s %10s %10s %6s\n", "call", "values", "as such", "by hand", "ratio");
  time_scalars({world, filter, 1});
  for (const auto time : {time_values, time_serialized, time_irregular, time_sparse, time_chains}) {
    for (const std::size_t length : {3, 700, 150'000}) time({world, filter, length});
  }
  time_active_messages({world, filter, 1});
}

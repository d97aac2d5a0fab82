// The protocols, on a network that delays, refuses and fails by a seed.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>

#include "support/protocols.hpp"
#include "support/simulated_network.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t credit = test::Protocols::credit;

struct Transfer {
  std::vector<std::byte> bytes;
  Request* request = nullptr;

  [[nodiscard]] bool is_complete() const { return request->state == Request::State::complete; }
};

class Job {
 public:
  Job(int size, unsigned seed, bool is_like_tcp = false) : network{seed, is_like_tcp} {
    for (int rank = 0; rank < size; ++rank) {
      ranks.emplace_back(network.attach(Process{rank}), Site{Process{rank}});
    }
  }

  Transfer& send(int from, int to, int tag, std::size_t size, SendMode mode = SendMode::standard) {
    Transfer& transfer = add(from, Request::Kind::send, {0, Rank{from}, std::uint64_t(tag)}, size);
    for (std::byte& byte : transfer.bytes) byte = static_cast<std::byte>(content_());
    transfer.request->peer = Process{to};
    transfer.request->mode = mode;
    ranks[from].p2p.send(*transfer.request);
    return transfer;
  }

  Transfer& receive(int at, int from, int tag, std::size_t size) {
    Transfer& transfer = add(at, Request::Kind::receive, {0, Rank{from}, std::uint64_t(tag)}, size);
    ranks[at].p2p.receive(*transfer.request);
    return transfer;
  }

  /// Polls until nothing has moved for so long that no delay can explain it.
  void settle() {
    for (int quiet_rounds = 0; quiet_rounds < 30; ++quiet_rounds) {
      for (test::Protocols& rank : ranks) {
        if (rank.poll()) quiet_rounds = 0;
      }
    }
  }

  test::SimulatedNetwork network;
  std::deque<test::Protocols> ranks;

 private:
  Transfer& add(int rank, Request::Kind kind, const Envelope& key, std::size_t size) {
    Transfer& transfer = transfers_.emplace_back(Transfer{std::vector<std::byte>(size)});
    transfer.request = &ranks[rank].p2p.requests().take(kind, communicator_);
    transfer.request->state = Request::State::active;
    transfer.request->key = key;
    transfer.request->data = View::of(transfer.bytes.data(), size);
    return transfer;
  }

  CommunicatorBase communicator_;
  std::deque<Transfer> transfers_;
  std::minstd_rand content_;
};

void expect_delivered(const Transfer& sent, const Transfer& received) {
  ASSERT_TRUE(sent.is_complete());
  ASSERT_TRUE(received.is_complete());
  const std::size_t size = std::min(sent.bytes.size(), received.bytes.size());
  EXPECT_EQ(received.request->status.bytes, size);
  EXPECT_EQ(bool{received.request->error}, sent.bytes.size() > received.bytes.size());
  EXPECT_TRUE(
      std::ranges::equal(std::span{sent.bytes}.first(size), std::span{received.bytes}.first(size)));
}

TEST(PointToPoint, DeliversEveryMessageInOrderWhateverTheNetworkDoes) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
    const auto some_size = [&] { return below(2) == 0 ? below(70) : below(3000); };
    const int ranks = 1 + below(4);
    Job job{ranks, seed, seed % 2 == 1};

    using Stream = std::array<int, 3>;  // from, to and tag
    std::map<Stream, std::vector<Transfer*>> sends;
    std::map<Stream, std::vector<Transfer*>> receives;
    const auto send = [&](const Stream& stream) {
      const SendMode mode = below(5) == 0 ? SendMode::synchronous : SendMode::standard;
      sends[stream].push_back(&job.send(stream[0], stream[1], stream[2], some_size(), mode));
    };
    const auto receive = [&](const Stream& stream) {
      const std::size_t room = below(8) == 0 ? some_size() : 3000;
      receives[stream].push_back(&job.receive(stream[1], stream[0], stream[2], room));
    };
    for (int step = 0; step < 600; ++step) {
      const Stream stream{below(ranks), below(ranks), below(2)};
      below(2) == 0 ? send(stream) : receive(stream);
      if (below(2) == 0) job.ranks[below(ranks)].poll();
    }
    for (auto& [stream, posted] : receives) {
      while (sends[stream].size() < posted.size()) send(stream);
    }
    for (auto& [stream, sent] : sends) {
      while (receives[stream].size() < sent.size()) receive(stream);
    }
    job.settle();
    for (auto& [stream, sent] : sends) {
      for (std::size_t i = 0; i < sent.size(); ++i)
        expect_delivered(*sent[i], *receives[stream][i]);
    }
  }
}

TEST(PointToPoint, CreditBoundsUnexpectedPayloadYetTheLastMessageCanBeReceivedFirst) {
  constexpr int messages = 2000;
  Job job{2, 1};
  std::vector<Transfer*> sent(messages);
  for (int tag = 0; tag < messages; ++tag) sent[tag] = &job.send(0, 1, tag, 64);
  job.settle();
  EXPECT_GT(job.network.eager_bytes(), 0);
  EXPECT_LE(job.network.eager_bytes(), credit);
  EXPECT_FALSE(sent.back()->is_complete());

  for (int tag = messages - 1; tag >= 0; --tag) {
    const Transfer& received = job.receive(1, 0, tag, 64);
    job.settle();
    expect_delivered(*sent[tag], received);
  }
  const Transfer& later = job.send(0, 1, 0, 64);
  job.settle();
  EXPECT_TRUE(later.is_complete()) << "the credit has not come back";
}

TEST(PointToPoint, RaisedCreditEndsShortSendsBeforeTheirReceivesAndKeepsTheirOrder) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    CreditReserve reserve;
    Job job{2, seed};
    const int to = static_cast<int>(seed % 2);
    std::vector<Transfer*> sends;
    while (sends.size() < 200) sends.push_back(&job.send(0, to, 0, sends.size() % 60));
    Transfer& synchronous = job.send(0, to, 1, 8, SendMode::synchronous);
    job.settle();
    EXPECT_FALSE(sends.back()->is_complete());
    ASSERT_TRUE(job.ranks[to].p2p.flow_control().can_raise(reserve));

    // Some receives and a cancellation cross the requests for payloads.
    job.ranks[to].p2p.flow_control().raise(reserve);
    job.ranks[0].p2p.cancel_send(*sends.back()->request);
    std::vector<Transfer*> receives;
    while (receives.size() < 50) receives.push_back(&job.receive(to, 0, 0, 64));
    job.settle();
    EXPECT_TRUE(std::ranges::all_of(sends, &Transfer::is_complete));
    EXPECT_FALSE(synchronous.is_complete());
    EXPECT_FALSE(job.ranks[to].p2p.flow_control().can_raise(reserve));

    if (sends.back()->request->status.cancelled) sends.pop_back();
    while (receives.size() < sends.size()) receives.push_back(&job.receive(to, 0, 0, 64));
    job.settle();
    for (std::size_t index = 0; index < sends.size(); ++index) {
      expect_delivered(*sends[index], *receives[index]);
    }
  }
}

TEST(PointToPoint, CreditIsRaisedOnlyAsFarAsTheReserveGoes) {
  CreditReserve reserve;
  ASSERT_TRUE(reserve.take(CreditReserve::total - 10 * credit_for(0)));
  Job job{2, 1};
  job.ranks[1].p2p.flow_control().raise(reserve);
  std::vector<Transfer*> sends;
  while (sends.size() < 100) sends.push_back(&job.send(0, 1, 0, 0));
  job.settle();
  EXPECT_EQ(std::ranges::count_if(sends, &Transfer::is_complete), credit / credit_for(0) + 10);
  EXPECT_FALSE(job.ranks[1].p2p.flow_control().can_raise(reserve));

  for (const Transfer* const send : sends) {
    const Transfer& receive = job.receive(1, 0, 0, 0);
    job.settle();
    expect_delivered(*send, receive);
  }
  EXPECT_TRUE(reserve.has(10 * credit_for(0)));
}

TEST(PointToPoint, AStreamedMessageNeedsNoReceiveAndMayGetOneAtAnyMoment) {
  for (int polls = 0; polls < 40; ++polls) {
    SCOPED_TRACE(polls);
    Job job{2, static_cast<unsigned>(polls), true};
    const Transfer& sent = job.send(0, 1, 0, 1500);
    for (int count = 0; count < 100; ++count) job.ranks[0].poll();
    EXPECT_TRUE(sent.is_complete());
    for (int count = 0; count < polls / 2; ++count) job.ranks[1].poll();
    const Transfer& received = job.receive(1, 0, 0, polls % 2 == 0 ? 2000 : 700);
    job.settle();
    expect_delivered(sent, received);
  }
}

TEST(PointToPoint, SynchronousSendWaitsForItsReceive) {
  Job job{2, 2};
  const Transfer& sent = job.send(0, 1, 5, 0, SendMode::synchronous);
  job.settle();
  EXPECT_FALSE(sent.is_complete());
  const Transfer& received = job.receive(1, 0, 5, 0);
  job.settle();
  expect_delivered(sent, received);
}

TEST(PointToPoint, CancellingASendWithdrawsThatOneAlone) {
  Job job{2, 3};
  const Transfer& first = job.send(0, 1, 5, 500);
  const Transfer& cancelled = job.send(0, 1, 5, 500);
  const Transfer& third = job.send(0, 1, 5, 500);
  job.ranks[0].p2p.cancel_send(*cancelled.request);
  job.settle();
  EXPECT_TRUE(cancelled.is_complete() && cancelled.request->status.cancelled);

  const Transfer& one = job.receive(1, 0, 5, 500);
  const Transfer& two = job.receive(1, 0, 5, 500);
  job.settle();
  expect_delivered(first, one);
  expect_delivered(third, two);
}

TEST(PointToPoint, CancellingAMatchedSendLetsItArrive) {
  Job job{2, 4};
  const Transfer& received = job.receive(1, 0, 5, 500);
  const Transfer& sent = job.send(0, 1, 5, 500);
  job.ranks[0].p2p.cancel_send(*sent.request);
  job.settle();
  EXPECT_FALSE(sent.request->status.cancelled);
  expect_delivered(sent, received);
}

TEST(PointToPoint, ServesHundredsOfPeers) {
  constexpr int ranks = 300;
  Job job{ranks, 5};
  std::vector<Transfer*> sent(ranks);
  for (int rank = 0; rank < ranks; ++rank) sent[rank] = &job.send(rank, 0, 1, rank);
  std::vector<Transfer*> received(ranks);
  for (Transfer*& transfer : received) transfer = &job.receive(0, any_source, any_tag, ranks);
  job.settle();
  for (const Transfer* transfer : received) {
    ASSERT_TRUE(transfer->is_complete());
    expect_delivered(*std::exchange(sent.at(transfer->request->status.source), nullptr), *transfer);
  }
}

}  // namespace
}  // namespace weft::impl

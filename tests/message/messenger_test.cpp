// The protocols, on a network that delays, refuses and fails by a seed.
#include "message/messenger.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>

#include "support/simulated_network.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t credit = 4096;

struct Transfer {
  std::vector<std::byte> bytes;
  Request* request = nullptr;

  [[nodiscard]] bool is_complete() const { return request->state == Request::State::complete; }
};

class Job {
 public:
  Job(int size, unsigned seed) : network{seed} {
    for (int rank = 0; rank < size; ++rank) {
      messengers.emplace_back(network.attach(Process{rank}),
                              Messenger::Options{.job_size = size, .credit = credit});
    }
  }

  Transfer& send(int from, int to, int tag, std::size_t size, SendMode mode = SendMode::standard) {
    Transfer& transfer = add(from, Request::Kind::send, {0, Rank{from}, std::uint64_t(tag)}, size);
    for (std::byte& byte : transfer.bytes) byte = static_cast<std::byte>(content_());
    transfer.request->peer = Process{to};
    transfer.request->mode = mode;
    messengers[from].send(*transfer.request);
    return transfer;
  }

  Transfer& receive(int at, int from, int tag, std::size_t size) {
    Transfer& transfer = add(at, Request::Kind::receive, {0, Rank{from}, std::uint64_t(tag)}, size);
    messengers[at].receive(*transfer.request);
    return transfer;
  }

  /// Polls until nothing has moved for so long that no delay can explain it.
  void settle() {
    for (int quiet_rounds = 0; quiet_rounds < 30; ++quiet_rounds) {
      for (Messenger& messenger : messengers) {
        if (messenger.poll()) quiet_rounds = 0;
      }
    }
  }

  test::SimulatedNetwork network;
  std::deque<Messenger> messengers;

 private:
  Transfer& add(int rank, Request::Kind kind, const Envelope& key, std::size_t size) {
    Transfer& transfer = transfers_.emplace_back(Transfer{std::vector<std::byte>(size)});
    transfer.request = &messengers[rank].requests().take(kind, scope_);
    transfer.request->state = Request::State::active;
    transfer.request->key = key;
    transfer.request->data = View::of(transfer.bytes.data(), size);
    return transfer;
  }

  Scope scope_;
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

TEST(Messenger, DeliversEveryMessageInOrderWhateverTheNetworkDoes) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
    const auto some_size = [&] { return below(2) == 0 ? below(70) : below(3000); };
    const int ranks = 1 + below(4);
    Job job{ranks, seed};

    using Lane = std::array<int, 3>;  // from, to and tag
    std::map<Lane, std::vector<Transfer*>> sends;
    std::map<Lane, std::vector<Transfer*>> receives;
    const auto send = [&](const Lane& lane) {
      const SendMode mode = below(5) == 0 ? SendMode::synchronous : SendMode::standard;
      sends[lane].push_back(&job.send(lane[0], lane[1], lane[2], some_size(), mode));
    };
    const auto receive = [&](const Lane& lane) {
      const std::size_t room = below(8) == 0 ? some_size() : 3000;
      receives[lane].push_back(&job.receive(lane[1], lane[0], lane[2], room));
    };
    for (int step = 0; step < 600; ++step) {
      const Lane lane{below(ranks), below(ranks), below(2)};
      below(2) == 0 ? send(lane) : receive(lane);
      if (below(2) == 0) job.messengers[below(ranks)].poll();
    }
    for (auto& [lane, posted] : receives) {
      while (sends[lane].size() < posted.size()) send(lane);
    }
    for (auto& [lane, sent] : sends) {
      while (receives[lane].size() < sent.size()) receive(lane);
    }
    job.settle();
    for (auto& [lane, sent] : sends) {
      for (std::size_t i = 0; i < sent.size(); ++i) expect_delivered(*sent[i], *receives[lane][i]);
    }
  }
}

TEST(Messenger, CreditBoundsUnexpectedPayloadYetTheLastMessageCanBeReceivedFirst) {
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

TEST(Messenger, RaisedCreditEndsShortSendsBeforeTheirReceivesAndKeepsTheirOrder) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    CreditReserve reserve;
    Job job{2, seed};
    const int to = static_cast<int>(seed % 2);
    std::vector<Transfer*> sends;
    for (int message = 0; message < 200; ++message)
      sends.push_back(&job.send(0, to, 0, message % 60));
    Transfer& synchronous = job.send(0, to, 1, 8, SendMode::synchronous);
    job.settle();
    EXPECT_FALSE(sends.back()->is_complete());
    ASSERT_TRUE(job.messengers[to].can_raise_credit(reserve));

    // Some receives and a cancellation cross the calls for payloads.
    job.messengers[to].raise_credit(reserve);
    job.messengers[0].cancel_send(*sends.back()->request);
    std::vector<Transfer*> receives;
    while (receives.size() < 50) receives.push_back(&job.receive(to, 0, 0, 64));
    job.settle();
    EXPECT_TRUE(std::ranges::all_of(sends, &Transfer::is_complete));
    EXPECT_FALSE(synchronous.is_complete());
    EXPECT_FALSE(job.messengers[to].can_raise_credit(reserve));

    if (sends.back()->request->status.cancelled) sends.pop_back();
    while (receives.size() < sends.size()) receives.push_back(&job.receive(to, 0, 0, 64));
    job.settle();
    for (std::size_t index = 0; index < sends.size(); ++index) {
      expect_delivered(*sends[index], *receives[index]);
    }
  }
}

TEST(Messenger, CreditIsRaisedOnlyAsFarAsTheReserveGoes) {
  CreditReserve reserve;
  ASSERT_TRUE(reserve.take(CreditReserve::total - 10 * credit_for(0)));
  Job job{2, 1};
  job.messengers[1].raise_credit(reserve);
  std::vector<Transfer*> sends;
  while (sends.size() < 100) sends.push_back(&job.send(0, 1, 0, 0));
  job.settle();
  EXPECT_EQ(std::ranges::count_if(sends, &Transfer::is_complete), credit / credit_for(0) + 10);
  EXPECT_FALSE(job.messengers[1].can_raise_credit(reserve));

  for (const Transfer* const send : sends) {
    const Transfer& receive = job.receive(1, 0, 0, 0);
    job.settle();
    expect_delivered(*send, receive);
  }
  EXPECT_TRUE(reserve.has(10 * credit_for(0)));
}

TEST(Messenger, SynchronousSendWaitsForItsReceive) {
  Job job{2, 2};
  const Transfer& sent = job.send(0, 1, 5, 0, SendMode::synchronous);
  job.settle();
  EXPECT_FALSE(sent.is_complete());
  const Transfer& received = job.receive(1, 0, 5, 0);
  job.settle();
  expect_delivered(sent, received);
}

TEST(Messenger, CancellingASendWithdrawsThatOneAlone) {
  Job job{2, 3};
  const Transfer& first = job.send(0, 1, 5, 500);
  const Transfer& cancelled = job.send(0, 1, 5, 500);
  const Transfer& third = job.send(0, 1, 5, 500);
  job.messengers[0].cancel_send(*cancelled.request);
  job.settle();
  EXPECT_TRUE(cancelled.is_complete() && cancelled.request->status.cancelled);

  const Transfer& one = job.receive(1, 0, 5, 500);
  const Transfer& two = job.receive(1, 0, 5, 500);
  job.settle();
  expect_delivered(first, one);
  expect_delivered(third, two);
}

TEST(Messenger, CancellingAMatchedSendLetsItArrive) {
  Job job{2, 4};
  const Transfer& received = job.receive(1, 0, 5, 500);
  const Transfer& sent = job.send(0, 1, 5, 500);
  job.messengers[0].cancel_send(*sent.request);
  job.settle();
  EXPECT_FALSE(sent.request->status.cancelled);
  expect_delivered(sent, received);
}

TEST(Messenger, ServesHundredsOfPeers) {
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

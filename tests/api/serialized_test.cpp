#include <weft/serialized.hpp>

#include <random>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using Strings = std::vector<std::string>;

struct Order {
  std::string customer;
  std::map<std::string, std::vector<double>> prices;
  std::optional<std::variant<int, std::string>> note;
  std::list<std::pair<bool, std::set<int>>> flags;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(customer, CEREAL_NVP(prices), note, flags);
  }
  bool operator==(const Order&) const = default;
};

Order order_of(int number) {
  return {std::string(number * std::size_t{9'000}, 'c'),
          {{"tea", {1.5, 1.0 * number}}, {"", {}}},
          std::to_string(number),
          {{true, {number, -1}}}};
}

class Values : public Api {
 protected:
  [[nodiscard]] std::vector<Order> orders_from(int first) const {
    std::vector<Order> all;
    all.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) all.push_back(order_of(first + rank));
    return all;
  }
  /// Sends this rank the bytes, and receives them as a value.
  void decode_as(auto& value, const std::vector<std::byte>& bytes) {
    const Request sent = world.isend(bytes, me);
    world.receive(serialized(value), me);
  }
  std::vector<std::byte> payload_of(const auto& value) {
    const Request sent = world.isend(serialized(value), me);
    return world.receive<std::vector<std::byte>>(me);
  }
};

TEST_F(Values, TravelInMessages) {
  Order order;
  Request sent = world.isend(serialized(order_of(me + 20)), next, Tag{3});
  EXPECT_EQ(world.receive(serialized(order), any_source, Tag{3}).source, previous);
  EXPECT_EQ(order, order_of(previous + 20));
  sent.wait();

  Request received = world.ireceive(serialized(order), previous);
  world.send(serialized(order_of(me)), next);
  received.wait();
  EXPECT_EQ(order, order_of(previous));

  world.exchange(serialized(order), previous, serialized(order), next);
  world.receive(serialized(order), no_rank);
  EXPECT_EQ(order, order_of(me));
}

TEST_F(Values, TravelInCollectives) {
  Order own = order_of(me);
  std::vector<Order> all;
  world.allgather(serialized(own), serialized(all));
  EXPECT_EQ(all, orders_from(0));
  all.clear();
  world.gather(serialized(own), serialized(all), last);
  EXPECT_EQ(all, me == last ? orders_from(0) : std::vector<Order>{});
  world.bcast(serialized(own), last);
  EXPECT_EQ(own, order_of(last));
  world.scatter(serialized(all), serialized(own), last);
  EXPECT_EQ(own, order_of(me));
  world.alltoall(serialized(orders_from(me)), serialized(all));
  EXPECT_EQ(all, orders_from(me));

  std::map<int, Order> letters;
  world.sparse_alltoall(serialized(std::map<int, Order>{{next, own}}), serialized(letters));
  EXPECT_EQ(letters, (std::map<int, Order>{{previous, order_of(previous)}}));
}

TEST_F(Values, TravelInTheBackground) {
  Order own = order_of(me);
  std::vector<Order> gathered;
  std::vector<Order> exchanged;
  Strings sides;
  const Grid line = world.grid({{}});
  std::array requests{world.iallgather(serialized(own), serialized(gathered)),
                      world.ibcast(serialized(own), last),
                      world.ialltoall(serialized(orders_from(me)), serialized(exchanged)),
                      line.ineighbor_allgather(serialized(std::to_string(me)), serialized(sides))};
  wait_all(requests);
  EXPECT_EQ(gathered, orders_from(0));
  EXPECT_EQ(own, order_of(last));
  EXPECT_EQ(exchanged, orders_from(me));
  EXPECT_EQ(sides, (Strings{me == 0 ? "" : std::to_string(me - 1),
                            me == last ? "" : std::to_string(me + 1)}));
}

TEST_F(Values, AnOversizedPayloadIsRefusedAtBothEnds) {
  const std::string text(1000, 'x');
  std::string kept = "kept";
  EXPECT_ERROR(truncated, "limit of 100 bytes", world.send(serialized(text, 100), next));
  Request sent = world.isend(serialized(text), next);
  EXPECT_ERROR(truncated, "limit of 100", world.receive(serialized(kept, 100), previous));
  sent = world.isend(serialized(text), next);
  EXPECT_ERROR(truncated, "limit of 100", world.ireceive(serialized(kept, 100), previous).wait());
  EXPECT_EQ(kept, "kept");
}

TEST_F(Values, ALengthIsNotTrusted) {
  std::vector<std::byte> payload = payload_of(std::string(100'000, 'x'));
  // As many of these as the payload has bytes would take 800 GB.
  std::vector<std::array<double, 1'000'000>> huge;
  EXPECT_ERROR(type, "ends before its value", decode_as(huge, payload));
  EXPECT_LE(huge.capacity(), 1);

  std::string text;
  payload.emplace_back();
  EXPECT_ERROR(type, "goes on after its value", decode_as(text, payload));
  text = "";
  payload[5] = std::byte{1};
  EXPECT_ERROR(type, "weft::receive on rank", decode_as(text, payload));
  EXPECT_EQ(text, "");
}

TEST_F(Values, ADamagedPayloadGivesAValueOrAnError) {
  const std::vector<std::byte> whole = payload_of(order_of(0));
  std::minstd_rand random(1 + me);
  int refusals = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::byte> damaged = whole;
    damaged[random() % damaged.size()] = static_cast<std::byte>(random());
    try {
      Order order;
      decode_as(order, damaged);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Errc::type) << error.what();
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 100);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    Order order;
    EXPECT_ERROR(type, "damaged", decode_as(order, {whole.data(), whole.data() + length}));
  }
}

TEST_F(Values, TravelInActiveMessages) {
  constexpr Action<Serialized<Strings>(Serialized<Order>), int> describe{1};
  Dispatcher dispatcher{world};
  dispatcher.add(describe, [](Delivery<Serialized<Order>, int>& message) {
    return Strings{message.arguments().customer, std::to_string(message.buffer_count())};
  });
  world.barrier();
  const Ints lent(5);
  Future<Strings> plain = dispatcher.invoke(describe, next, order_of(30));
  Future<Strings> lending = dispatcher.invoke(describe, next, order_of(1), {lent});
  EXPECT_EQ(plain.get(), (Strings{order_of(30).customer, "0"}));
  EXPECT_EQ(lending.get(), (Strings{order_of(1).customer, "1"}));
  dispatcher.broadcast(describe, order_of(2)).wait();

  constexpr Action<Serialized<Strings>(Serialized<std::string>), int> mistaken{1};
  EXPECT_ERROR(request, "damaged", dispatcher.invoke(mistaken, next, "text").get());
  EXPECT_ERROR(truncated, "limit", dispatcher.invoke(mistaken, next, std::string(33 << 20, 'x')));
  EXPECT_ERROR(type, "a serialized value", dispatcher.invoke(Action<int, int>{1}, next, 1).wait());
  dispatcher.drain();
}

}  // namespace
}  // namespace weft::test

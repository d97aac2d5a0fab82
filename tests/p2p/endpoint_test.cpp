// An endpoint's backlog, on a connection that has as much room as the test gives it.
#include <gmock/gmock.h>

#include <stdexcept>

#include "endpoint/endpoint_table.hpp"

namespace weft::impl {
namespace {

using testing::ElementsAre;

struct Line {
  int room = 0;
  bool throws = false;
  /// The ids of the packets that were posted.
  std::vector<std::uint32_t> posted;
};

class Metered final : public Transport {
 public:
  explicit Metered(Line& line) : line_{line} {}

  [[nodiscard]] Connection::Limits limits(Process /*peer*/) const override { return {4, 4}; }
  std::unique_ptr<Connection> connect(Process /*peer*/) override {
    return std::make_unique<Meter>(line_);
  }
  bool poll(PacketSink& /*sink*/) override { return false; }

 private:
  struct Meter final : Connection {
    explicit Meter(Line& metered) : line{metered} {}
    Posted post(const Header& header, const View& /*payload*/) override {
      if (std::exchange(line.throws, false)) throw std::runtime_error{"out of memory"};
      if (line.room == 0) return Posted::retry;
      --line.room;
      line.posted.push_back(id_in(header));
      return Posted::done;
    }

    Line& line;
  };

  Line& line_;
};

class Backlogs : public testing::Test {
 protected:
  void send(std::uint32_t id) { peer.send(header_of(PacketKind::fin, id), {}, done(id)); }
  /// Of three packets.
  void stream(std::uint32_t id) {
    const View data = View::of(bytes.data(), bytes.size());
    peer.add_bulk(PendingSend::stream(header_of(PacketKind::data, id), data, 4, done(id)));
    peer.push();
  }
  Completion done(std::uint32_t id) { return Completion::to<&Backlogs::on_sent>(*this, id); }
  void on_sent(std::uint64_t id, bool succeeded) {
    EXPECT_TRUE(succeeded);
    completed.push_back(id);
  }

  Line line;
  EndpointTable endpoints{std::make_unique<Metered>(line), {}};
  Endpoint& peer = endpoints[Process{1}];
  std::array<std::byte, 10> bytes{};
  std::vector<std::uint64_t> completed;
};

TEST_F(Backlogs, EachLaneKeepsItsOrderAndPacketsOvertakeAStream) {
  line.room = 1;
  stream(1);
  stream(2);
  send(3);
  line.room = 100;
  send(4);
  EXPECT_FALSE(endpoints.has_sent_all());
  endpoints.poll();
  EXPECT_THAT(line.posted, ElementsAre(1, 3, 4, 1, 1, 2, 2, 2));
  EXPECT_THAT(completed, ElementsAre(3, 4, 1, 2));
  EXPECT_TRUE(endpoints.has_sent_all());
}

TEST_F(Backlogs, GoOnAfterAFlushHasThrown) {
  send(1);
  line = {.room = 1, .throws = true};
  EXPECT_THROW(endpoints.poll(), std::runtime_error);
  endpoints.poll();
  EXPECT_THAT(completed, ElementsAre(1));
}

}  // namespace
}  // namespace weft::impl

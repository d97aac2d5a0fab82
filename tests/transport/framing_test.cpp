// Packets as a stream of bytes.
#include "transport/tcp/framing.hpp"

#include <gmock/gmock.h>

#include <random>

#include "transport/recorder.hpp"

namespace weft::impl::tcp {
namespace {

std::vector<std::byte> bytes_of(const PacketWriter& writer) {
  std::vector<std::byte> bytes;
  for (const auto& [base, size] : writer.parts()) {
    bytes.insert(bytes.end(), static_cast<std::byte*>(base), static_cast<std::byte*>(base) + size);
  }
  return bytes;
}

class Framing : public testing::Test {
 protected:
  Framing() {
    for (const std::string& text : texts) packets.push_back(packet_of(text));
    writer.lay_out(packets, PacketWriter::Copy::where_cheaper);
  }

  std::vector<std::string> texts{"", "one", std::string(5000, 'x'), "", "refused", "last"};
  std::vector<Packet> packets;
  PacketWriter writer;
  Pool<Spare> spares;
  PacketReader reader{Process{1}, spares};
};

TEST_F(Framing, PacketsArriveWholeHoweverTheBytesAreCut) {
  const std::vector<std::byte> bytes = bytes_of(writer);
  std::erase(texts, "refused");
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random{seed};
    Recorder sink;
    for (std::span rest{bytes}; !rest.empty();) {
      std::span piece =
          rest.first(std::min<std::size_t>(1 + random() % (1 + 20 * seed), rest.size()));
      if (const std::span place = reader.place(sink); !place.empty() && seed % 2 == 0) {
        piece = {place.begin(),
                 std::copy_n(piece.begin(), std::min(piece.size(), place.size()), place.begin())};
      }
      ASSERT_TRUE(reader.take(piece, sink));
      rest = rest.subspan(piece.size());
    }
    ASSERT_EQ(sink.payloads, texts) << seed;
    ASSERT_EQ(reader.take_dropped(), 1);
    ASSERT_TRUE(reader.is_between_packets());
  }
}

TEST_F(Framing, AWriteThatEndsAnywhereLeavesTheRestOfOnePacket) {
  const std::vector<std::byte> bytes = bytes_of(writer);
  for (std::size_t written = 0; written <= bytes.size(); written += 7) {
    Spare rest;
    writer.copy_lacking(written, rest);
    std::size_t end = 0;
    for (const Packet& packet : std::span{packets}.first(writer.count_begun(written))) {
      end += sizeof(Header) + packet.header.size;
    }
    ASSERT_EQ(written + rest.size(), end);
    ASSERT_TRUE(std::ranges::equal(rest, std::span{bytes}.subspan(written, rest.size())));
  }
}

TEST_F(Framing, OnlyLongPayloadsAreNotCopied) {
  EXPECT_THAT(writer.parts(),
              testing::ElementsAre(testing::_, testing::Field(&iovec::iov_base, texts[2].data()),
                                   testing::_));
  const std::vector<std::byte> gathered = bytes_of(writer);
  writer.lay_out(packets, PacketWriter::Copy::all);
  EXPECT_EQ(writer.parts().size(), 1);
  EXPECT_EQ(bytes_of(writer), gathered);
}

TEST_F(Framing, ALengthThatNoRankSendsIsRefusedBeforeItsPayload) {
  const Header header{.size = longest_payload + 1};
  Recorder sink;
  EXPECT_FALSE(reader.take(as_bytes(std::span{&header, 1}), sink));
}

}  // namespace
}  // namespace weft::impl::tcp

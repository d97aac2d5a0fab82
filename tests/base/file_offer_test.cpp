#include "base/file_offer.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <future>
#include <memory>

#include <weft/error.hpp>

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

class FileOffers : public testing::Test {
 protected:
  FileOffers() { EXPECT_EQ(::write(file.get(), "x", 1), 1); }

  static char first_byte_by(const std::string& ticket) {
    char byte = 0;
    EXPECT_EQ(::pread(take_offered_file(ticket, "it").get(), &byte, 1, 0), 1);
    return byte;
  }

  FileDescriptor file{::memfd_create("offered", MFD_CLOEXEC)};
  std::unique_ptr<FileOffer> offer = std::make_unique<FileOffer>(file.get());
  const std::string ticket = offer->ticket();
};

TEST_F(FileOffers, TheOwnerHandsTheFileOut) {
  auto taken = std::async(std::launch::async, first_byte_by, ticket);
  EXPECT_TRUE(offer->serve(60s));
  EXPECT_EQ(taken.get(), 'x');
}

TEST_F(FileOffers, ARequestWithoutTheSecretGetsNothing) {
  SocketName name{};
  ticket.copy(reinterpret_cast<char*>(&name), sizeof name, 16);
  const FileDescriptor stranger = connect_to(name);
  ASSERT_EQ(::write(stranger.get(), "12345678", 8), 8);
  EXPECT_FALSE(offer->serve(60s));
}

TEST_F(FileOffers, WithoutTheSocketItComesThroughProc) {
  offer.reset();
  EXPECT_EQ(first_byte_by(ticket), 'x');
}

TEST_F(FileOffers, AnotherFileUnderItsNumberIsRefused) {
  offer.reset();
  const FileDescriptor other{::memfd_create("other", MFD_CLOEXEC)};
  ASSERT_EQ(::dup2(other.get(), file.get()), file.get());
  EXPECT_THAT([&] { take_offered_file(ticket, "it"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("cannot get it")));
}

}  // namespace
}  // namespace weft::impl

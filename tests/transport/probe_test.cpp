#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/resource.h>

#include "transport/ofi/fabric_connection.hpp"

namespace weft::impl {
namespace {

TEST(ReachabilityProbes, OneWithNoDescriptorSaysSo) {
  const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit none{0, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &none);
  const ReachabilityProbe probe{{reinterpret_cast<const char*>(&address), sizeof address}};
  ::setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_EQ(probe.failure(), EMFILE);
}

}  // namespace
}  // namespace weft::impl

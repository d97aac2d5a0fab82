#include "transport/choice.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace weft::impl {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Device tcp(const std::string& name, const std::string& network, const std::string& address) {
  return {"tcp", name, network, address, Device::Kind::tcp, name == "lo"};
}
Device card(const std::string& name, bool is_near = false) {
  return {.provider = "verbs",
          .name = name,
          .network = "IB",
          .kind = Device::Kind::card,
          .is_near = is_near};
}

const Device loopback = tcp("lo", "127.0.0.1/32", "127.0.0.1");
const Device bridge = tcp("docker0", "172.17.0.0/16", "172.17.0.1");
const Device first_port = tcp("eth0", "10.0.0.0/24", "10.0.0.1");
const Device second_port = tcp("eth0", "10.0.0.0/24", "10.0.0.2");

NetworkChoice between(const std::vector<Device>& one, const std::vector<Device>& other,
                      const std::string& other_stack = "b") {
  const std::vector hosts{decode_host(encode(Host{Process{0}, "a", one})),
                          decode_host(encode(Host{Process{4}, other_stack, other}))};
  return choose_network(decode_host(encode(merge(hosts))));
}

TEST(Choice, HostsMayBeMergedInGroups) {
  const Device private_port = tcp("eth1", "10.9.0.0/24", "10.9.0.1");
  const Device third_port = tcp("eth0", "10.0.0.0/24", "10.0.0.3");
  const std::vector<Host> hosts{{Process{0}, "a", {loopback, bridge, private_port, first_port}},
                                {Process{1}, "a", {loopback, bridge, private_port, first_port}},
                                {Process{2}, "b", {loopback, bridge, second_port}},
                                {Process{3}, "c", {loopback, bridge, third_port}}};
  const std::vector groups{merge(std::span{hosts}.first(2)), merge(std::span{hosts}.last(2))};
  EXPECT_EQ(choose_network(groups[0]).network, loopback.network);
  EXPECT_EQ(choose_network(merge(groups)).network, first_port.network);
}

TEST(Choice, HostsMeetOnTheSubnetThatJoinsThem) {
  const Device private_port = tcp("eth1", "10.9.0.0/24", "10.9.0.1");
  EXPECT_EQ(between({loopback, bridge, private_port, first_port}, {loopback, bridge, second_port}),
            (NetworkChoice{"tcp", "10.0.0.0/24"}));
}

TEST(Choice, OneHostUnderTwoNamesUsesLoopback) {
  EXPECT_EQ(between({first_port, loopback}, {first_port, loopback}, "a").network, loopback.network);
}

TEST(Choice, HostsOnDifferentSubnetsUseTheirDefaultRoutes) {
  Device routed = tcp("eth0", "10.1.0.0/24", "10.1.0.1");
  routed.has_default_route = true;
  const std::vector devices{loopback, bridge, routed};
  const NetworkChoice choice = between(devices, {loopback, bridge, second_port});
  EXPECT_EQ(choice.network, "");
  EXPECT_EQ(choose_device(devices, choice, false, 1).name, "eth0");
}

TEST(Choice, ACardIsUsedOnlyIfEveryHostHasOne) {
  EXPECT_EQ(between({card("a"), first_port}, {card("a"), second_port}).provider, "verbs");
  EXPECT_EQ(between({card("a"), first_port}, {second_port}).provider, "tcp");
  EXPECT_THAT([] { between({card("mlx5_0")}, {second_port}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("rank 0 has verbs on mlx5_0"),
                                         HasSubstr("rank 4 has tcp on eth0"))));
}

TEST(Choice, RanksSpreadOverTheNearestCards) {
  const auto names = [](const std::vector<Device>& devices) {
    std::string taken;
    for (int turn = 0; turn < 4; ++turn) {
      taken += choose_device(devices, {"verbs", "IB"}, false, turn).name;
    }
    return taken;
  };
  EXPECT_EQ(names({card("a"), card("b", true), card("c", true), first_port}), "bcbc");
  EXPECT_EQ(names({card("a"), card("b"), card("c")}), "abca");
}

TEST(Choice, RanksSpreadOnlyOverTheFastestCardsOfOneNetwork) {
  std::vector devices{card("a"), card("slow", true), card("b"), card("apart")};
  for (Device& device : devices) device.speed = device.name == "slow" ? 25 : 200;
  devices.back().network = "storage";
  const auto names = [&](const std::string& network) {
    std::string taken;
    for (int turn = 0; turn < 4; ++turn) {
      taken += choose_device(devices, {"verbs", network}, false, turn).name;
    }
    return taken;
  };
  EXPECT_EQ(names("IB"), "abab");
  EXPECT_EQ(names(""), "aaaa");  // the hosts have no network in common
}

TEST(Choice, NamedDevicesAreUsedWhateverTheirNetwork) {
  const std::vector all{loopback, bridge, first_port};
  const std::vector named = named_devices(all, "eth0,docker0");
  EXPECT_EQ(choose_device(named, {"tcp", first_port.network}, true, 0).name, "docker0");
  EXPECT_EQ(choose_device(named, {"tcp", first_port.network}, true, 1).name, "eth0");
  EXPECT_THAT([&] { named_devices(all, "eth0,ib7"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("ib7"), HasSubstr("docker0, eth0, lo"))));
}

}  // namespace
}  // namespace weft::impl

// What Weft makes of cards that this machine lacks, from descriptions such as libfabric gives.
#include "transport/ofi/device.hpp"

#include <arpa/inet.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "transport/ofi/fabric_card.hpp"
#include "transport/ofi/library.hpp"

namespace weft::impl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Listed : public testing::Test {
 protected:
  struct Entry {
    const char* provider;
    const char* name = "card0";
    /// Null for one that has no IP address.
    const char* address = nullptr;
    const char* connection = "InfiniBand";
    std::size_t speed = 100;
  };

  template <class Field>
  static std::vector<Field> each(Field Device::* field, const std::vector<Entry>& entries) {
    const std::unique_ptr<fi_info, void (*)(fi_info*)> head{libfabric().dupinfo(nullptr),
                                                            libfabric().freeinfo};
    fi_info* last = head.get();
    for (const Entry& entry : entries) last = last->next = info_of(entry);
    std::vector<Field> fields;
    for (const Device& device : devices_in(head->next, true)) fields.push_back(device.*field);
    return fields;
  }

 private:
  struct Nic {
    fid_nic nic;
    fi_link_attr connection;
  };

  /// libfabric duplicates and frees a NIC's attributes through these.
  static fid_nic* new_nic(const fi_link_attr& connection) {
    static fi_ops ops{.size = sizeof(fi_ops),
                      .close = [](fid* nic) { return delete reinterpret_cast<Nic*>(nic), 0; },
                      .control =
                          [](fid* nic, int /*FI_DUP*/, void* copy) {
                            *static_cast<fid_nic**>(copy) =
                                new_nic(reinterpret_cast<Nic*>(nic)->connection);
                            return 0;
                          }};
    auto* const made = new Nic{{.fid = {.ops = &ops}}, connection};
    made->nic.link_attr = &made->connection;
    return &made->nic;
  }

  static fi_info* info_of(const Entry& entry) {
    fi_info* const info = libfabric().dupinfo(nullptr);
    info->fabric_attr->prov_name = ::strdup(entry.provider);
    info->fabric_attr->name = ::strdup("IB-0xfe80");
    info->domain_attr->name = ::strdup(entry.name);
    info->nic =
        new_nic({.speed = entry.speed, .network_type = const_cast<char*>(entry.connection)});
    if (entry.address != nullptr) {
      const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {::inet_addr(entry.address)}};
      info->addr_format = FI_SOCKADDR_IN;
      info->src_addr = std::memcpy(std::malloc(sizeof address), &address, sizeof address);
      info->src_addrlen = sizeof address;
    }
    return info;
  }
};

TEST_F(Listed, VerbsComesBeforeProvidersThatDriveAnyCard) {
  EXPECT_THAT(each(&Device::provider, {{"opx"}, {"psm3"}, {"ucx"}, {"tcp"}, {"verbs;ofi_rxm"}}),
              ElementsAre("opx", "verbs;ofi_rxm", "psm3", "ucx", "tcp"));
}

TEST_F(Listed, TheFastestLinkOfAProviderComesFirst) {
  EXPECT_THAT(each(&Device::name, {{.provider = "efa", .name = "native", .speed = 10},
                                   {.provider = "verbs;ofi_rxm", .name = "slow", .speed = 25},
                                   {.provider = "verbs;ofi_rxm", .name = "fast", .speed = 400}}),
              ElementsAre("native", "fast", "slow"));
}

TEST_F(Listed, CardsShareANetworkOnlyByLinkTypeProtocolAndSubnet) {
  const char* const verbs = "verbs;ofi_rxm";
  const char* const ip = "127.0.0.1";
  EXPECT_THAT(
      each(&Device::network, {{verbs, "a", ip},
                              {verbs, "b", ip},
                              {verbs, "a-xrc", ip},
                              {verbs, "c", ip, "Ethernet"},
                              {verbs, "d"},
                              {verbs, "e"}}),
      ElementsAre("InfiniBand 127.0.0.0/8", "InfiniBand 127.0.0.0/8", "InfiniBand XRC 127.0.0.0/8",
                  "Ethernet 127.0.0.0/8", "IB-0xfe80 d", "IB-0xfe80 e"));
  EXPECT_THAT(each(&Device::network, {{"cxi", "cxi0"}, {"cxi", "cxi1"}}),
              testing::Each("IB-0xfe80"));
}

TEST_F(Listed, OnlyKnownProvidersAreTrustedToWakeARank) {
  EXPECT_THAT(
      each(&Device::signals_descriptor, {{"tcp"}, {"tcp;ofi_rxm"}, {"verbs;ofi_rxm"}, {"cxi"}}),
      testing::Each(true));
  EXPECT_THAT(each(&Device::signals_descriptor,
                   {{"psm2"}, {"psm3"}, {"net"}, {"verbs;ofi_rxd"}, {"novel"}}),
              testing::Each(false));
}

TEST(Library, IsAskedForTheNewestApiThatBothHave) {
  EXPECT_EQ(api_version_for(FI_VERSION(1, 15)), FI_VERSION(1, 15));
  EXPECT_EQ(api_version_for(FI_VERSION(2, 6)), FI_VERSION(1, 18));
  EXPECT_THAT([] { api_version_for(FI_VERSION(1, 10)); },
              ThrowsMessage<Error>(HasSubstr("needs 1.11")));
  EXPECT_EQ(find_devices().front().info->fabric_attr->api_version,
            api_version_for(libfabric().version()));
}

/// Of a domain whose job step has `granted` slots, of which the provider keeps 8.
std::size_t cxi_share(int granted, int sharers) {
  struct Extension {
    std::array<void*, 4> earlier_functions;
    int (*get_dwq_depth)(fid*, std::size_t*);
  };
  static Extension extension{{}, [](fid* domain, std::size_t* depth) {
                               *depth = *static_cast<int*>(domain->context) - 8;
                               return 0;
                             }};
  fi_ops ops{.ops_open = [](fid*, const char* name, std::uint64_t, void** found, void*) {
    *found = &extension;
    return std::string_view{name} == "dom_ops_v6" ? 0 : -EINVAL;
  }};
  fid domain{.context = &granted, .ops = &ops};
  return share_of_cxi_slots(domain, sharers);
}

TEST(CxiSlots, AreDividedAmongAllWhoUseTheCard) {
  EXPECT_EQ(cxi_share(512, 4), 125);
  EXPECT_EQ(cxi_share(64, 56), 0);
  EXPECT_THAT([] { cxi_share(64, 64); }, ThrowsMessage<Error>(HasSubstr("has 56 slots")));
  EXPECT_THAT([] { cxi_share(4, 1); }, ThrowsMessage<Error>(HasSubstr("has 0 slots")));
}

}  // namespace
}  // namespace weft::impl

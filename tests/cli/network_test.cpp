// What users see of the network, on loopback.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Network : public ShellTest {
 protected:
  [[nodiscard]] Outcome job(const std::string& variables) const {
    return shell(variables + " weft run -n 3 $build/tests/bin/comm_test --gtest_filter=-*");
  }
  [[nodiscard]] std::string refusal(const std::string& variables) const {
    const Outcome outcome = job(variables);
    EXPECT_NE(outcome.status, 0);
    return outcome.err;
  }
};

TEST_F(Network, TheGreetingNamesNodesAndTransport) {
  EXPECT_THAT(job("WEFT_LOG=info WEFT_NODES=0,7,7").err,
              HasSubstr("3 ranks, 2 nodes, transport shm and tcp on lo (127.0.0.1)"));
  EXPECT_THAT(job("WEFT_LOG=info WEFT_TRANSPORT=tcp FI_PROVIDER=sockets").err,
              HasSubstr("1 node, transport tcp on lo "));
  EXPECT_THAT(job("WEFT_LOG=info WEFT_NODES=0,7,7 FI_PROVIDER=tcp").err,
              ContainsRegex("3 ranks, 2 nodes, transport shm and fabric with tcp.* on lo "));
  EXPECT_THAT(job("WEFT_LOG=info WEFT_TRANSPORT=fabric FI_PROVIDER=sockets").err,
              HasSubstr("1 node, transport fabric with sockets on lo "));
}

TEST_F(Network, ContextsShareAScalableEndpointAsFarAsItGoes) {
  const std::string sockets =
      "WEFT_LOG=info WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0 ";
  const Outcome lowered = job(sockets + "WEFT_CONTEXTS=17");
  EXPECT_EQ(lowered.status, 0);
  EXPECT_THAT(lowered.err, AllOf(HasSubstr("on a scalable endpoint,"),
                                 ContainsRegex("WEFT_CONTEXTS is 17, .* so ranks have 16")));
  EXPECT_THAT(job(sockets + "WEFT_CONTEXTS=2 WEFT_SCALABLE_ENDPOINTS=off").err,
              AllOf(HasSubstr("with sockets"), Not(HasSubstr("scalable"))));
}

TEST_F(Network, AJobWithoutCardsLoadsLibfabricOnlyWhenAsked) {
  EXPECT_THAT(job("LD_DEBUG=files").err, Not(HasSubstr("libfabric")));
  EXPECT_THAT(job("LD_DEBUG=files WEFT_NODES=0,1").err, Not(HasSubstr("libfabric")));
  EXPECT_THAT(job("LD_DEBUG=files WEFT_NODES=0,1 FI_PROVIDER=tcp").err, HasSubstr("libfabric"));
}

TEST_F(Network, RanksListenOnlyAtThePortsThatAreSet) {
  if (shell("unshare -rn true").status != 0) GTEST_SKIP() << "there are no network namespaces here";
  const std::string alone =
      "unshare -rn bash -ec 'ip link set lo up; \"$@\"' - env WEFT_NODES=0,1 ";
  write_file("app.c", R"sh(#include <mpi.h>
    #include <stdlib.h>
    int main(void) {
      int rank;
      MPI_Init(0, 0);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      if (rank == 0 && system("ss -Hltn | grep -o ':[0-9][0-9]*'") != 0) return 1;
      return MPI_Finalize();
    })sh");
  output_of("weftcc app.c " + sanitizer_flags());
  EXPECT_THAT(sorted_lines(output_of(alone + "WEFT_PORTS=7000-7003 weft run -n 2 ./a.out")),
              testing::ElementsAre(":7000", ":7001", ":7002", ":7003"));
  EXPECT_THAT(refusal(alone + "WEFT_PORTS=7000-7001"),
              HasSubstr("WEFT_PORTS is 7000-7001, and none of those is free"));
}

TEST_F(Network, HostsThatHaveOnlyIpv6Meet) {
  const std::string alone =
      "unshare -rn bash -ec 'ip link set lo up; ip address delete 127.0.0.1/8 dev lo; "
      "grep -q lo /proc/net/if_inet6; \"$@\"' - env ";
  if (shell(alone + "true").status != 0) GTEST_SKIP() << "there is no namespace with IPv6 here";
  const Outcome outcome = job(alone + "WEFT_NODES=0,1 WEFT_LOG=info");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("tcp on lo (::1)"));
}

TEST_F(Network, WhatCannotWorkIsRefusedWithWhatExists) {
  EXPECT_THAT(refusal("WEFT_NODES=0,1 WEFT_TRANSPORT=shm"),
              HasSubstr("WEFT_TRANSPORT is shm, but the job's ranks are on 2 nodes"));
  EXPECT_THAT(refusal("WEFT_NODES=0,1 FI_PROVIDER=pigeon"),
              ContainsRegex("FI_PROVIDER=pigeon; its providers are .*tcp"));
  EXPECT_THAT(refusal("WEFT_NODES=0,1 WEFT_DEVICES=lo,pigeon0"),
              ContainsRegex("'lo,pigeon0', but this host's devices are .*lo"));
}

TEST_F(Network, ProviderMatchingTakesOverOneNodeAndNamesItsLayout) {
  EXPECT_THAT(job("WEFT_LOG=info WEFT_MATCHING=provider FI_PROVIDER=tcp").err,
              ContainsRegex("transport fabric with tcp.* matching in layout source_in_data"));
  EXPECT_THAT(refusal("WEFT_MATCHING=provider WEFT_TRANSPORT=shm"),
              HasSubstr("WEFT_MATCHING=provider needs libfabric, but WEFT_TRANSPORT is shm"));
}

TEST_F(Network, RanksWithDifferentLayoutsRefuseEachOther) {
  const Outcome outcome = shell(R"(WEFT_MATCHING=provider weft run -n 2 bash -c '
      layouts=(wide_tag wide_communicator)
      WEFT_MATCH_LAYOUT=${layouts[PMI_RANK]} exec $0' $build/tests/bin/comm_test)");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              HasSubstr("WEFT_MATCH_LAYOUT is wide_tag on rank 0 but wide_communicator on rank 1"));
}

TEST_F(Network, InfoGivesTheLimitsOfEachLayout) {
  EXPECT_THAT(output_of("FI_PROVIDER=tcp weft info"),
              AllOf(ContainsRegex("source_in_data +536870912 +2147483647 +2147483647"),
                    ContainsRegex("wide_tag +4096 +262144 +2147483647"),
                    ContainsRegex("wide_communicator +16777216 +262144 +1048575")));
}

TEST_F(Network, InfoListsDevicesAndChecksEachRank) {
  EXPECT_THAT(output_of("weft info"), AllOf(ContainsRegex("tcp[^ ]* +lo +[^ ]+ +yes +no +no"),
                                            ContainsRegex("sockets +lo +[^ ]+ +yes +yes +yes")));
  EXPECT_THAT(output_of("FI_PROVIDER=tcp weft run -n 3 weft info --check"),
              AllOf(ContainsRegex("rank 0 [^\n]*ok transport[^\n]*from rank 2 [^\n]*could be read"),
                    HasSubstr("ok cross-memory attach"), HasSubstr("ok locked memory")));
  EXPECT_THAT(output_of("$build/tests/bin/without_cross_memory $build/bin/weft info --check"),
              HasSubstr("cross-memory attach: denied"));
}

}  // namespace
}  // namespace weft::test

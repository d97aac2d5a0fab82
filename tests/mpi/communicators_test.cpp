// Groups, communicators, topologies, and the arguments of collectives.
#include <sched.h>

#include <algorithm>
#include <vector>

#include "mpi/bindings.hpp"
#include "support/placement.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using Communicators = Bindings;
using Topologies = Bindings;
using CollectiveArguments = Bindings;

TEST_F(Communicators, GroupsSelectAndTranslateRanks) {
  const auto all = ask<MPI_Group>(MPI_Comm_group, comm);
  int backwards[1][3] = {{size - 1, 0, -1}};
  const auto reversed = ask<MPI_Group>(MPI_Group_range_incl, all, 1, backwards);
  EXPECT_EQ(ask(MPI_Group_rank, reversed), size - 1 - rank);
  EXPECT_EQ(ask(MPI_Group_compare, all, reversed), size == 1 ? MPI_IDENT : MPI_SIMILAR);
  EXPECT_EQ(ask<MPI_Group>(MPI_Group_difference, all, reversed), MPI_GROUP_EMPTY);

  const auto others = ask<MPI_Group>(MPI_Group_excl, all, 1, &rank);
  const std::array from{rank, MPI_PROC_NULL};
  std::array to{0, 0};
  MPI_Group_translate_ranks(all, 2, from.data(), others, to.data());
  EXPECT_THAT(to, ElementsAre(MPI_UNDEFINED, MPI_PROC_NULL));

  const auto made =
      ask<MPI_Comm>(MPI_Comm_create_from_group, reversed, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN);
  EXPECT_EQ(ask(MPI_Comm_rank, made), size - 1 - rank);
}

TEST_F(Communicators, SplitsLeaveOutTheUndefinedAndInheritTheHandler) {
  const auto rest = ask<MPI_Comm>(MPI_Comm_split, comm, rank == 0 ? MPI_UNDEFINED : 4, -rank);
  EXPECT_EQ(rest == MPI_COMM_NULL, rank == 0);
  if (rank != 0) {
    EXPECT_EQ(ask(MPI_Comm_rank, rest), size - 1 - rank);
  }
  const auto node =
      ask<MPI_Comm>(MPI_Comm_split_type, comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL);
  const auto beside = std::ssize(ranks_beside(rank, size));
  EXPECT_EQ(ask(MPI_Comm_size, node), beside);
  EXPECT_EQ(ask(MPI_Comm_compare, comm, node), beside == size ? MPI_CONGRUENT : MPI_UNEQUAL);
  EXPECT_EQ(ask<MPI_Errhandler>(MPI_Comm_get_errhandler, node), MPI_ERRORS_RETURN);
}

TEST_F(Communicators, AHardwareSplitJoinsTheRanksThatAreBoundWithinOnePart) {
  cpu_set_t own{};
  ::sched_getaffinity(0, sizeof own, &own);
  const int cpu = CPU_COUNT(&own) == 1 ? ::sched_getcpu() : -1;
  std::vector<int> cpus(size);
  MPI_Allgather(&cpu, 1, MPI_INT, cpus.data(), 1, MPI_INT, comm);
  auto hints = ask<MPI_Info>(MPI_Info_create);
  const auto split_by = [&](const char* resource) {
    MPI_Info_set(hints, "mpi_hw_resource_type", resource);
    auto part = ask<MPI_Comm>(MPI_Comm_split_type, comm, MPI_COMM_TYPE_HW_GUIDED, 0, hints);
    const int members = part == MPI_COMM_NULL ? 0 : ask(MPI_Comm_size, part);
    if (part != MPI_COMM_NULL) MPI_Comm_free(&part);
    return members;
  };
  const auto beside = ranks_beside(rank, size);
  const auto sharing = std::ranges::count_if(beside, [&](int other) { return cpus[other] == cpu; });
  EXPECT_EQ(split_by("hwloc://PU"), cpu < 0 ? 0 : sharing);
  EXPECT_EQ(split_by("hwloc://Machine"), std::ssize(beside));
  EXPECT_EQ(split_by("mpi_shared_memory"), std::ssize(beside));
  EXPECT_EQ(split_by("teapot"), 0);
  MPI_Info_free(&hints);
}

TEST_F(Communicators, IdupKeepsOnlyKnownHints) {
  const auto hints = ask<MPI_Info>(MPI_Info_create);
  MPI_Info_set(hints, "mpi_assert_no_any_tag", "true");
  MPI_Info_set(hints, "colour", "green");
  MPI_Comm copy{};
  auto request = ask<MPI_Request>(MPI_Comm_idup_with_info, comm, hints, &copy);
  EXPECT_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT_OK(MPI_Barrier(copy));
  const auto kept = ask<MPI_Info>(MPI_Comm_get_info, copy);
  std::array<char, 8> text{};
  EXPECT_EQ(ask(MPI_Info_get, kept, "colour", 7, text.data()), 0);
  EXPECT_EQ(ask(MPI_Info_get, kept, "mpi_assert_no_any_tag", 7, text.data()), 1);
  EXPECT_STREQ(text.data(), "true");
}

TEST_F(Communicators, AnIntercommunicatorAddressesTheOtherGroupAndMerges) {
  if (size == 1) GTEST_SKIP();
  const int side = rank % 2;
  const auto half = ask<MPI_Comm>(MPI_Comm_split, comm, side, 0);
  const auto inter = ask<MPI_Comm>(MPI_Intercomm_create, half, 0, comm, 1 - side, 9);
  EXPECT_EQ(ask(MPI_Comm_remote_size, inter), size - ask(MPI_Comm_size, half));
  int token = rank;
  if (rank < 2) {
    MPI_Sendrecv_replace(&token, 1, MPI_INT, 0, 0, 0, 0, inter, MPI_STATUS_IGNORE);
    EXPECT_EQ(token, 1 - rank);
  }
  EXPECT_FAILS(MPI_Scan(&rank, &token, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM);
  const auto merged = ask<MPI_Comm>(MPI_Intercomm_merge, inter, side == 0);
  EXPECT_EQ(ask(MPI_Comm_rank, merged), rank / 2 + (side == 0 ? size / 2 : 0));
}

std::vector<int> balanced(int ranks, std::vector<int> dims) {
  EXPECT_OK(MPI_Dims_create(ranks, static_cast<int>(dims.size()), dims.data()));
  return dims;
}

TEST_F(Topologies, DimensionsAreAsCloseAsTheyCanBe) {
  EXPECT_THAT(balanced(72, {0, 0}), ElementsAre(9, 8));
  EXPECT_THAT(balanced(5040, {0, 0, 0}), ElementsAre(21, 16, 15));
  EXPECT_THAT(balanced(98784, {0, 0, 0, 0, 0}), ElementsAre(14, 14, 9, 8, 7));
  EXPECT_THAT(balanced(7, {0, 0, 0}), ElementsAre(7, 1, 1));
  EXPECT_THAT(balanced(60, {0, 5, 0}), ElementsAre(4, 5, 3));
  EXPECT_THAT(balanced(1, {0, 0}), ElementsAre(1, 1));
  EXPECT_THAT(balanced(2147483647, {0, 0}), ElementsAre(2147483647, 1));
  for (int ranks = 1; ranks <= 500; ++ranks) {
    int closest = ranks;
    for (int low = 1; low * low * low <= ranks; ++low) {
      for (int middle = low; low * middle * middle <= ranks; ++middle) {
        if (ranks % (low * middle) == 0) closest = std::min(closest, ranks / (low * middle) - low);
      }
    }
    const std::vector<int> dims = balanced(ranks, {0, 0, 0});
    EXPECT_EQ(dims[0] * dims[1] * dims[2], ranks);
    EXPECT_EQ(dims[0] - dims[2], closest) << ranks;
  }
}

TEST_F(Topologies, AGridShiftsWrapsAndSplits) {
  const std::vector<int> dims = balanced(size, {0, 0});
  const std::array periods{0, 1};
  const auto grid = ask<MPI_Comm>(MPI_Cart_create, comm, 2, dims.data(), periods.data(), 1);
  EXPECT_EQ(ask(MPI_Topo_test, ask<MPI_Comm>(MPI_Comm_dup, grid)), MPI_CART);
  std::array<int, 2> at{};
  MPI_Cart_coords(grid, rank, 2, at.data());
  EXPECT_THAT(at, ElementsAre(rank / dims[1], rank % dims[1]));

  int source = 0;
  EXPECT_EQ(ask(MPI_Cart_shift, grid, 0, 1, &source),
            at[0] + 1 < dims[0] ? rank + dims[1] : MPI_PROC_NULL);
  EXPECT_EQ(source, at[0] > 0 ? rank - dims[1] : MPI_PROC_NULL);
  at[1] -= 3 * dims[1];
  EXPECT_EQ(ask(MPI_Cart_rank, grid, at.data()), rank);
  at[0] = -1;
  EXPECT_FAILS(MPI_Cart_rank(grid, at.data(), &source), MPI_ERR_ARG, "coordinate -1");

  const std::array keep{1, 0};
  const auto column = ask<MPI_Comm>(MPI_Cart_sub, grid, keep.data());
  EXPECT_EQ(ask(MPI_Comm_size, column), dims[0]);
  EXPECT_EQ(ask(MPI_Comm_rank, column), rank / dims[1]);

  const std::array none{0, 0};
  const auto point = ask<MPI_Comm>(MPI_Cart_sub, grid, none.data());
  EXPECT_EQ(ask(MPI_Comm_size, point), 1);
  EXPECT_EQ(ask(MPI_Cartdim_get, point), 0);
}

TEST_F(Topologies, AGraphHoldsOnlyItsNodes) {
  const std::array edges{0, 0};
  const int end = 2;
  const auto graph = ask<MPI_Comm>(MPI_Graph_create, comm, 1, &end, edges.data(), 0);
  EXPECT_EQ(graph == MPI_COMM_NULL, rank != 0);
  if (rank == 0) {
    EXPECT_EQ(ask(MPI_Graph_neighbors_count, graph, 0), 2);
  }
}

TEST_F(Topologies, EdgesThatOneRankNamesReachBothEnds) {
  std::vector<int> from;
  std::vector<int> to;
  for (int node = 0; rank == 0 && node < size; ++node) {
    from.push_back(node);
    to.push_back((node + 1) % size);
  }
  const std::vector degrees(from.size(), 1);
  const int* const weights = rank == 0 ? from.data() : MPI_WEIGHTS_EMPTY;
  const auto ring =
      ask<MPI_Comm>(MPI_Dist_graph_create, comm, static_cast<int>(from.size()), from.data(),
                    degrees.data(), to.data(), weights, MPI_INFO_NULL, 0);
  std::array<int, 4> found{};
  MPI_Dist_graph_neighbors(ring, 1, &found[0], &found[1], 1, &found[2], &found[3]);
  EXPECT_THAT(found, ElementsAre(previous, previous, next, rank));
  int heard = -1;
  EXPECT_OK(MPI_Neighbor_alltoall(&rank, 1, MPI_INT, &heard, 1, MPI_INT, ring));
  EXPECT_EQ(heard, previous);
}

TEST_F(CollectiveArguments, ThoseThatAreNotSignificantAreNotLookedAt) {
  std::vector all(size, rank);
  if (rank == 0) {
    EXPECT_OK(MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, all.data(), 1, MPI_INT, 0, comm));
    EXPECT_EQ(all.back(), size - 1);
  } else {
    EXPECT_OK(MPI_Gather(&rank, 1, MPI_INT, nullptr, -1, MPI_DATATYPE_NULL, 0, comm));
  }
  const int one = 1;
  int before = 0;
  EXPECT_OK(MPI_Exscan(&one, rank == 0 ? nullptr : &before, 1, MPI_INT, MPI_SUM, comm));
  EXPECT_EQ(before, rank);
}

TEST_F(CollectiveArguments, AllFormsReadDisplacementsInItems) {
  const std::vector<MPI_Count> counts(size, 1);
  std::vector<MPI_Aint> places(size);
  std::vector<int> expected(size);
  for (int i = 0; i < size; ++i) places[i] = expected[i] = size - 1 - i;
  std::vector<int> all(size);
  const auto gather = [&](auto form, auto... rest) {
    all.assign(size, -1);
    EXPECT_OK(
        form(&rank, 1, MPI_INT, all.data(), counts.data(), places.data(), MPI_INT, comm, rest...));
  };
  gather(MPI_Allgatherv_c);
  EXPECT_EQ(all, expected);
  MPI_Request request{};
  gather(MPI_Iallgatherv_c, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(all, expected);
  gather(MPI_Allgatherv_init_c, MPI_INFO_NULL, &request);
  EXPECT_EQ(all[0], -1);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(all, expected);
  EXPECT_OK(MPI_Request_free(&request));
}

TEST_F(CollectiveArguments, AlltoallwTakesAddressesAndIgnoresTheTypesOfEmptyBlocks) {
  std::vector<int> sent(size);
  std::vector<int> received(size);
  std::vector<MPI_Datatype> types(size, MPI_DATATYPE_NULL);
  sent[next] = received[previous] = 1;
  types[next] = types[previous] = MPI_INT;
  int heard = -1;
  const std::vector<MPI_Count> send_counts(sent.begin(), sent.end());
  const std::vector<MPI_Count> receive_counts(received.begin(), received.end());
  const std::vector from(size, ask<MPI_Aint>(MPI_Get_address, &rank));
  const std::vector to(size, ask<MPI_Aint>(MPI_Get_address, &heard));
  EXPECT_OK(MPI_Alltoallw_c(MPI_BOTTOM, send_counts.data(), from.data(), types.data(), MPI_BOTTOM,
                            receive_counts.data(), to.data(), types.data(), comm));
  EXPECT_EQ(heard, previous);
}

}  // namespace
}  // namespace weft::test

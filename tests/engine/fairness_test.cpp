// Senders that all have messages waiting are served about equally.
#include <mpi.h>

#include <cstdlib>
#include <functional>

#include "api/fixture.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

class Fairness : public Api {
 protected:
  /// The messages fit in a shared-memory channel, so all are there before the first is received.
  static constexpr int messages_each = 200;

  void SetUp() override {
    if (std::getenv("WEFT_TRANSPORT") != nullptr || std::getenv("WEFT_NODES") != nullptr) {
      GTEST_SKIP() << "a network takes its own time";
    }
  }

  /// `receive` gives the source. The first half of the messages must come about evenly.
  void expect_even_service(const std::function<int()>& receive) {
    absence.meet();  // in an earlier call, rank 0 would take messages in the order of their sending
    for (int count = 0; me != 0 && count < messages_each; ++count) {
      MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    absence.meet();
    Ints served(ranks);
    const int total = me == 0 ? messages_each * (ranks - 1) : 0;
    for (int count = 0; count < total; ++count) served[receive()] += count < total / 2 ? 1 : 0;
    for (int rank = 1; me == 0 && rank < ranks; ++rank) EXPECT_GT(served[rank], messages_each / 4);
    absence.meet();
  }

  Absence& absence = Absence::of_world();
};

TEST_F(Fairness, AmongWildcardReceives) {
  expect_even_service([] {
    MPI_Status status;
    MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    return status.MPI_SOURCE;
  });
}

TEST_F(Fairness, AmongReceivesThatArePostedAgain) {
  std::vector<MPI_Request> requests(ranks, MPI_REQUEST_NULL);
  Ints posted(ranks);
  const auto post = [&](int rank) {
    if (posted[rank]++ == messages_each) return;
    MPI_Irecv(nullptr, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[rank]);
  };
  expect_even_service([&] {
    for (int rank = 1; rank < ranks; ++rank) {
      if (posted[rank] == 0) post(rank);
    }
    int index = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &index, MPI_STATUS_IGNORE);  // fetches more
    MPI_Waitany(ranks, requests.data(), &index, MPI_STATUS_IGNORE);
    post(index);
    return index;
  });
}

}  // namespace
}  // namespace weft::test

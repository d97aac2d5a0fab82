// Send modes, probes, and the ways to complete requests.
#include <thread>
#include <vector>

#include "mpi/bindings.hpp"

namespace {
int profiled_calls = 0;
}

// As a profiling tool would have them.
extern "C" int MPI_Send(const void* buf, int count, MPI_Datatype type, int dest, int tag,
                        MPI_Comm comm) {
  ++profiled_calls;
  return PMPI_Send(buf, count, type, dest, tag, comm);
}

namespace weft::test {
namespace {

using testing::ElementsAre;

class Messages : public Bindings {
 protected:
  MPI_Request receive(int& into, int tag) {
    return ask<MPI_Request>(MPI_Irecv, &into, 1, MPI_INT, rank, tag, comm);
  }
  void send(int item, int tag) { EXPECT_OK(PMPI_Send(&item, 1, MPI_INT, rank, tag, comm)); }

  MPI_Status status{};
  int value = -1;
};

TEST_F(Messages, AProfilingToolSeesOnlyTheProgramsCalls) {
  const int before = profiled_calls;
  MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
  MPI_Rsend(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
  MPI_Send_c(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, next, 0, previous, 0, comm, &status);
  EXPECT_EQ(profiled_calls, before + 1);
}

TEST_F(Messages, EveryBlockingModeDeliversAndFillsTheStatus) {
  MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
  for (const auto mode : {MPI_Send_c, MPI_Ssend_c, MPI_Rsend_c, MPI_Bsend_c}) {
    value = -1;
    auto request =
        ask<MPI_Request>(MPI_Irecv_c, &value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm);
    MPI_Barrier(comm);
    EXPECT_OK(mode(&rank, 1, MPI_INT, next, 7, comm));
    status.MPI_ERROR = 1234;
    EXPECT_OK(MPI_Wait(&request, &status));
    EXPECT_EQ(request, MPI_REQUEST_NULL);
    EXPECT_EQ(value, previous);
    EXPECT_THAT((std::array{status.MPI_SOURCE, status.MPI_TAG, status.MPI_ERROR}),
                ElementsAre(previous, 7, 1234));
    EXPECT_EQ(ask(MPI_Get_count, &status, MPI_INT), 1);
  }
}

TEST_F(Messages, PersistentRequestsOfEveryModeRestart) {
  MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
  for (const auto mode : {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init}) {
    int round = 0;
    std::array requests{ask<MPI_Request>(MPI_Recv_init, &value, 1, MPI_INT, previous, 0, comm),
                        ask<MPI_Request>(mode, &round, 1, MPI_INT, next, 0, comm)};
    for (; round < 3; ++round) {
      EXPECT_OK(MPI_Startall(2, requests.data()));
      EXPECT_FAILS(MPI_Start(&requests[1]), MPI_ERR_REQUEST);
      EXPECT_OK(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE));
      EXPECT_EQ(value, round);
    }
    EXPECT_OK(MPI_Waitany(2, requests.data(), &value, &status));
    EXPECT_EQ(value, MPI_UNDEFINED);
    for (MPI_Request& request : requests) EXPECT_OK(MPI_Request_free(&request));
  }
}

TEST_F(Messages, ABufferedSendReturnsAtOnceAndHoldsItsRoomUntilReceived) {
  constexpr int length = 8 << 20;  // past any credit, so that it waits for its receive
  std::vector<char> room(length + MPI_BSEND_OVERHEAD);
  std::vector<char> data(length, 'a');
  EXPECT_FAILS(MPI_Bsend(data.data(), 1, MPI_CHAR, next, 0, comm), MPI_ERR_BUFFER, "no buffer");
  EXPECT_OK(MPI_Buffer_attach(room.data(), static_cast<int>(room.size())));
  EXPECT_FAILS(MPI_Buffer_attach(room.data(), 1), MPI_ERR_BUFFER, "already");
  EXPECT_OK(MPI_Bsend(data.data(), length, MPI_CHAR, next, 0, comm));
  EXPECT_FAILS(MPI_Bsend(data.data(), length, MPI_CHAR, next, 0, comm), MPI_ERR_BUFFER,
               "8388608 bytes");
  auto flush = ask<MPI_Request>(MPI_Buffer_iflush);
  MPI_Test(&flush, &value, MPI_STATUS_IGNORE);
  EXPECT_EQ(value, 0);
  data.assign(length, 'b');
  MPI_Barrier(comm);
  MPI_Recv(data.data(), length, MPI_CHAR, previous, 0, comm, &status);
  EXPECT_EQ(data.back(), 'a');
  EXPECT_OK(MPI_Wait(&flush, MPI_STATUS_IGNORE));
  void* detached = nullptr;
  EXPECT_EQ(ask(MPI_Buffer_detach, static_cast<void*>(&detached)), std::ssize(room));
  EXPECT_EQ(detached, room.data());
}

TEST_F(Messages, WaitanyBeginsEachNewSetOfRequestsAtTheFirst) {
  std::array<MPI_Request, 3> requests{};
  for (int round = 0; round < 4; ++round) {
    for (MPI_Request& request : requests) {
      request = ask<MPI_Request>(MPI_Irecv, nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, comm);
    }
    EXPECT_OK(MPI_Waitany(3, requests.data(), &value, MPI_STATUS_IGNORE));
    EXPECT_EQ(value, 0);
    std::array<int, 3> indices{};
    EXPECT_OK(round % 2 == 0
                  ? MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE)
                  : MPI_Waitsome(3, requests.data(), &value, indices.data(), MPI_STATUSES_IGNORE));
  }
}

TEST_F(Messages, AMatchedProbeTakesItsMessageOutOfMatching) {
  send(5, 3);
  MPI_Message message{};
  EXPECT_OK(MPI_Mprobe(rank, MPI_ANY_TAG, comm, &message, &status));
  EXPECT_EQ(status.MPI_TAG, 3);
  MPI_Iprobe(rank, 3, comm, &value, &status);
  EXPECT_EQ(value, 0);
  MPI_Message stale = message;
  EXPECT_OK(MPI_Mrecv(&value, 1, MPI_INT, &message, &status));
  EXPECT_EQ(value, 5);
  EXPECT_FAILS(MPI_Mrecv(&value, 1, MPI_INT, &message, &status), MPI_ERR_REQUEST,
               "MPI_MESSAGE_NULL");
  EXPECT_FAILS(MPI_Mrecv(&value, 1, MPI_INT, &stale, &status), MPI_ERR_REQUEST);

  MPI_Mprobe(MPI_PROC_NULL, 0, comm, &message, &status);
  EXPECT_EQ(message, MPI_MESSAGE_NO_PROC);
  EXPECT_OK(MPI_Mrecv(&value, 1, MPI_INT, &message, &status));
  EXPECT_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
}

TEST_F(Messages, ACancelledReceiveSaysSo) {
  MPI_Request request = receive(value, 0);
  EXPECT_OK(MPI_Cancel(&request));
  EXPECT_OK(MPI_Wait(&request, &status));
  EXPECT_EQ(ask(MPI_Test_cancelled, &status), 1);
}

TEST_F(Messages, ASendToThisRankIsCancelledAtOnce) {
  MPI_Request request{};
  MPI_Issend(&value, 1, MPI_INT, rank, 0, comm, &request);
  EXPECT_OK(MPI_Cancel(&request));
  int flag = 0;
  MPI_Test(&request, &flag, &status);
  ASSERT_EQ(flag, 1);
  EXPECT_EQ(ask(MPI_Test_cancelled, &status), 1);
  MPI_Iprobe(rank, 0, comm, &flag, &status);
  EXPECT_EQ(flag, 0);
}

TEST_F(Messages, TestAndGetStatusFormsReportOnlyWhatIsComplete) {
  std::array<int, 3> in{};
  std::array<int, 3> indices{};
  std::array<MPI_Status, 3> statuses{};
  std::array requests{receive(in[0], 0), MPI_REQUEST_NULL, receive(in[2], 2)};
  int flag = 1;
  MPI_Testany(3, requests.data(), &value, &flag, &status);
  EXPECT_THAT((std::array{value, flag}), ElementsAre(MPI_UNDEFINED, 0));

  send(22, 2);
  do {  // a network takes its time, even to the sender itself
    MPI_Request_get_status_some(3, requests.data(), &value, indices.data(), statuses.data());
  } while (value == 0);
  EXPECT_THAT((std::array{value, indices[0], statuses[0].MPI_TAG}), ElementsAre(1, 2, 2));
  MPI_Testall(3, requests.data(), &flag, statuses.data());
  EXPECT_EQ(flag, 0);
  EXPECT_NE(requests[2], MPI_REQUEST_NULL);
  MPI_Waitsome(3, requests.data(), &value, indices.data(), statuses.data());
  EXPECT_THAT((std::array{value, indices[0], in[2]}), ElementsAre(1, 2, 22));
  EXPECT_EQ(requests[2], MPI_REQUEST_NULL);

  send(11, 0);
  MPI_Waitany(3, requests.data(), &value, &status);
  EXPECT_THAT((std::array{value, in[0]}), ElementsAre(0, 11));
  MPI_Testsome(3, requests.data(), &value, indices.data(), statuses.data());
  EXPECT_EQ(value, MPI_UNDEFINED);
}

TEST_F(Messages, ATruncatedReceiveIsReportedInItsStatusAndWritesNoFurther) {
  std::array in{0, 0, 0, 0};
  std::array requests{receive(in[0], 0), receive(in[1], 1), receive(in[3], 2)};
  const std::array two{8, 9};
  send(1, 0);
  MPI_Send(two.data(), 2, MPI_INT, rank, 1, comm);
  send(3, 2);
  std::array<MPI_Status, 3> statuses{};
  for (MPI_Status& each : statuses) each.MPI_ERROR = -1;
  EXPECT_EQ(MPI_Waitall(3, requests.data(), statuses.data()), MPI_ERR_IN_STATUS);
  EXPECT_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
  EXPECT_FAILS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
  EXPECT_EQ(statuses[2].MPI_ERROR, MPI_SUCCESS);
  EXPECT_THAT(in, ElementsAre(1, 8, 0, 3));
  EXPECT_THAT(requests, testing::Each(MPI_REQUEST_NULL));
}

MPI_Request start_generalized(std::string& calls) {
  const auto query = [](void* log, MPI_Status* status) {
    *static_cast<std::string*>(log) += 'q';
    return MPI_Status_set_tag(status, 77);
  };
  const auto free = [](void* log) { return *static_cast<std::string*>(log) += 'f', MPI_SUCCESS; };
  const auto cancel = [](void* log, int) {
    return *static_cast<std::string*>(log) += 'c', MPI_SUCCESS;
  };
  return ask<MPI_Request>(MPI_Grequest_start, +query, +free, +cancel, &calls);
}

TEST_F(Messages, AnotherThreadCompletesAGeneralizedRequest) {
  std::string calls;
  MPI_Request request = start_generalized(calls);
  MPI_Cancel(&request);
  const std::jthread worker{MPI_Grequest_complete, request};
  EXPECT_OK(MPI_Wait(&request, &status));
  EXPECT_EQ(status.MPI_TAG, 77);
  EXPECT_EQ(calls, "cqf");
}

TEST_F(Messages, AFreedGeneralizedRequestLastsUntilItIsComplete) {
  std::string calls;
  MPI_Request request = start_generalized(calls);
  const MPI_Request copy = request;
  MPI_Request_free(&request);
  EXPECT_EQ(calls, "");
  EXPECT_OK(MPI_Grequest_complete(copy));
  EXPECT_EQ(calls, "f");
  EXPECT_FAILS(MPI_Grequest_complete(copy), MPI_ERR_REQUEST);
}

TEST_F(Messages, ThreadsMakeUseAndFreeHandlesAtOnce) {
  const auto work = [&](MPI_Comm own) {
    const int keyval = [] {
      int made = 0;
      MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &made, nullptr);
      return made;
    }();
    for (int round = 0; round < 30; ++round) {
      MPI_Comm_set_attr(comm, keyval, &round);
      MPI_Comm_set_attr(own, keyval, &round);
      auto copy = ask<MPI_Comm>(MPI_Comm_dup, own);
      int token = rank + round;
      MPI_Sendrecv_replace(&token, 1, MPI_INT, next, 0, previous, 0, copy, MPI_STATUS_IGNORE);
      EXPECT_EQ(token, previous + round);
      EXPECT_FAILS(MPI_Ssend(&token, 1, MPI_INT, size, 0, copy), MPI_ERR_RANK);
      MPI_Comm_free(&copy);
    }
    MPI_Comm_free(&own);
  };
  const std::array parents{ask<MPI_Comm>(MPI_Comm_dup, comm), ask<MPI_Comm>(MPI_Comm_dup, comm)};
  const std::jthread other{work, parents[0]};
  work(parents[1]);
}

TEST_F(Messages, AProbedMessageFromThisRankIsCopiedAsItIsReceived) {
  for (const int count : {1, 100'000}) {
    const std::vector<int> sent(count, 7);
    std::vector<int> received(count);
    std::array<MPI_Request, 2> both{};
    MPI_Message message{};
    MPI_Issend(sent.data(), count, MPI_INT, rank, 0, comm, both.data());
    MPI_Mprobe(rank, 0, comm, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(received.data(), count, MPI_INT, &message, &both[1]);
    EXPECT_TRUE(received == sent);
    MPI_Waitall(2, both.data(), MPI_STATUSES_IGNORE);
  }
}

}  // namespace
}  // namespace weft::test

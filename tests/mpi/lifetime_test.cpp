// Starting and ending MPI, and fatal errors. Each case is a job of one in a process of its own.
#include <gmock/gmock.h>
#include <mpi.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

using testing::ExitedWithCode;

void init() { MPI_Init(nullptr, nullptr); }

TEST(Lifetime, ACallBeforeInitSaysSo) {
  int rank = 0;
  EXPECT_EXIT(MPI_Comm_rank(MPI_COMM_WORLD, &rank), ExitedWithCode(MPI_ERR_OTHER),
              "^weft: MPI_Comm_rank: called before MPI_Init");
}

TEST(Lifetime, ACallAfterFinalizeSaysSo) {
  EXPECT_EXIT((init(), MPI_Finalize(), MPI_Barrier(MPI_COMM_WORLD)), ExitedWithCode(MPI_ERR_OTHER),
              "^weft: MPI_Barrier: called after MPI_Finalize");
}

TEST(Lifetime, InitTwiceIsAnError) {
  EXPECT_EXIT((init(), init()), ExitedWithCode(MPI_ERR_OTHER), "MPI_Init: .* already");
}

TEST(Lifetime, AFatalErrorIsOneLineWithRankCallArgumentAndValue) {
  int data = 0;
  EXPECT_EXIT((init(), MPI_Send(&data, -7, MPI_INT, 0, 0, MPI_COMM_WORLD)),
              ExitedWithCode(MPI_ERR_COUNT),
              "^weft: rank 0: MPI_Send: count is -7[^\n]*\\(MPI_ERR_COUNT\\)\n$");
}

TEST(Lifetime, AbortExitsWithItsCode) {
  EXPECT_EXIT((init(), MPI_Abort(MPI_COMM_WORLD, 42)), ExitedWithCode(42), "");
}

int announce(MPI_Comm comm, int, void* value, void*) {
  int finalized = 1;
  MPI_Finalized(&finalized);
  MPI_Barrier(comm);
  std::fprintf(stderr, "%s%d ", static_cast<const char*>(value), finalized);
  return MPI_SUCCESS;
}

void attach(MPI_Comm comm, const char* text) {
  int keyval = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, announce, &keyval, nullptr);
  MPI_Comm_set_attr(comm, keyval, const_cast<char*>(text));
}

TEST(Lifetime, FinalizeDeletesTheAttributesOfSelfFirstAndNewestFirst) {
  EXPECT_EXIT((init(), attach(MPI_COMM_SELF, "a"), attach(MPI_COMM_WORLD, "w"),
               attach(MPI_COMM_SELF, "b"), MPI_Finalize(), std::exit(0)),
              ExitedWithCode(0), "^b0 a0 w0 $");
}

TEST(Lifetime, ExitWithoutFinalizeNeitherWaitsNorCallsBack) {
  const auto leave_early = [] {
    init();
    attach(MPI_COMM_SELF, "a");
    static int data = 0;
    MPI_Request request{};
    MPI_Issend(&data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    std::exit(3);
  };
  EXPECT_EXIT(leave_early(), ExitedWithCode(3), "^$");
}

int use_session() {
  MPI_Session session{};
  MPI_Group group{};
  int size = 0;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Group_size(group, &size);
  MPI_Session_finalize(&session);
  return size;
}

TEST(Lifetime, SessionsComeAndGoBeforeInit) {
  EXPECT_EXIT((use_session(), use_session(), init(), use_session(), std::exit(MPI_Finalize())),
              ExitedWithCode(0), "^$");
  EXPECT_EXIT((use_session(), MPI_Barrier(MPI_COMM_SELF)), ExitedWithCode(MPI_ERR_OTHER),
              "called before MPI_Init");
}

TEST(Lifetime, ASessionWorksAfterFinalize) {
  EXPECT_EXIT((init(), MPI_Finalize(), std::exit(use_session())), ExitedWithCode(1), "^$");
}

TEST(Lifetime, InquiriesWorkBeforeInit) {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int number = -1;
  MPI_Get_library_version(version.data(), &number);
  EXPECT_THAT(version.data(), testing::AllOf(testing::StartsWith("MPICH Version: 4."),
                                             testing::HasSubstr("Weft ")));
  MPI_Initialized(&number);
  EXPECT_EQ(number, 0);
}

}  // namespace

// Sessions beside the world model. Those that stand alone are in lifetime_test.cpp.
#include <vector>

#include "mpi/bindings.hpp"

namespace weft::test {
namespace {

std::string value_in(MPI_Info info, const char* key) {
  std::array<char, MPI_MAX_INFO_VAL + 1> value{};
  ask(MPI_Info_get, info, key, MPI_MAX_INFO_VAL, value.data());
  MPI_Info_free(&info);
  return value.data();
}

class Sessions : public Bindings {
 protected:
  ~Sessions() override {
    EXPECT_OK(MPI_Session_finalize(&session));
    EXPECT_EQ(session, MPI_SESSION_NULL);
  }

  [[nodiscard]] MPI_Comm communicator_of(const char* set) const {
    auto group = ask<MPI_Group>(MPI_Group_from_session_pset, session, set);
    const auto made = ask<MPI_Comm>(MPI_Comm_create_from_group, group, "sessions", MPI_INFO_NULL,
                                    MPI_ERRORS_RETURN);
    MPI_Group_free(&group);
    return made;
  }

  MPI_Session session = ask<MPI_Session>(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN);
};

TEST_F(Sessions, TwoGroupsMakeAnIntercommunicatorWhateverTagsHaveRoomFor) {
  if (size < 2) GTEST_SKIP() << "needs two ranks";
  auto all = ask<MPI_Group>(MPI_Group_from_session_pset, session, "mpi://WORLD");
  const int first = 0;
  auto alone = ask<MPI_Group>(MPI_Group_incl, all, 1, &first);
  auto others = ask<MPI_Group>(MPI_Group_excl, all, 1, &first);
  auto across =
      ask<MPI_Comm>(MPI_Intercomm_create_from_groups, rank == 0 ? alone : others, 0,
                    rank == 0 ? others : alone, 0, "across", MPI_INFO_NULL, MPI_ERRORS_RETURN);
  EXPECT_EQ(ask(MPI_Comm_remote_size, across), rank == 0 ? size - 1 : 1);
  MPI_Comm_free(&across);
  for (MPI_Group* const group : {&all, &alone, &others}) MPI_Group_free(group);
}

TEST_F(Sessions, EachProcessSetGivesACommunicatorOfItsSize) {
  std::vector<int> sizes;
  for (int set = 0; set < ask(MPI_Session_get_num_psets, session, MPI_INFO_NULL); ++set) {
    int length = 0;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, set, &length, nullptr);
    std::vector<char> name(length);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, set, &length, name.data());
    MPI_Comm made = communicator_of(name.data());
    int members = 1;
    MPI_Allreduce(MPI_IN_PLACE, &members, 1, MPI_INT, MPI_SUM, made);
    EXPECT_EQ(value_in(ask<MPI_Info>(MPI_Session_get_pset_info, session, name.data()), "mpi_size"),
              std::to_string(members));
    sizes.push_back(members);
    MPI_Comm_free(&made);
  }
  EXPECT_THAT(sizes, testing::ElementsAre(size, 1));
}

TEST_F(Sessions, ErrorsGoToTheHandlerThatWasGiven) {
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
  MPI_Group group{};
  EXPECT_FAILS(MPI_Group_from_session_pset(session, "mpi://NONE", &group), MPI_ERR_ARG, "NONE");
  auto info = ask<MPI_Info>(MPI_Info_create);
  MPI_Info_set(info, "thread_level", "many");
  MPI_Session other{};
  EXPECT_FAILS(MPI_Session_init(info, MPI_ERRORS_RETURN, &other), MPI_ERR_INFO_VALUE, "many");
  MPI_Info_free(&info);
  MPI_Comm made{};
  EXPECT_FAILS(
      MPI_Comm_create_from_group(MPI_GROUP_EMPTY, "", MPI_INFO_NULL, MPI_ERRORS_RETURN, nullptr),
      MPI_ERR_ARG, "newcomm");
  EXPECT_FAILS(MPI_Comm_create_from_group(MPI_GROUP_EMPTY, std::string(2000, 't').c_str(),
                                          MPI_INFO_NULL, MPI_ERRORS_RETURN, &made),
               MPI_ERR_ARG, "2000 characters");
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

TEST_F(Sessions, ItsBufferServesOnlyTheCommunicatorsThatStemFromIt) {
  MPI_Comm made = communicator_of("mpi://world");
  auto child = ask<MPI_Comm>(MPI_Comm_dup, made);
  MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
  EXPECT_FAILS(MPI_Bsend(&rank, 1, MPI_INT, next, 0, comm), MPI_ERR_BUFFER, "no buffer");
  EXPECT_OK(MPI_Bsend(&rank, 1, MPI_INT, next, 0, child));
  int sender = -1;
  MPI_Recv(&sender, 1, MPI_INT, previous, 0, child, MPI_STATUS_IGNORE);
  EXPECT_EQ(sender, previous);
  EXPECT_OK(MPI_Session_flush_buffer(session));
  for (MPI_Comm* const each : {&made, &child}) MPI_Comm_free(each);
}

}  // namespace
}  // namespace weft::test

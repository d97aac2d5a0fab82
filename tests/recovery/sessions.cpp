// Usage: sessions SCENARIO, on 3 ranks, in an empty folder.
#include <weft/weft.hpp>

#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

#include "recovery/scenarios.hpp"

namespace weft::test {
namespace {

class Session {
 public:
  Session() { require_success(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session_)); }
  ~Session() { require_success(MPI_Session_finalize(&session_)); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] MPI_Group group(const char* name) const {
    MPI_Group found = MPI_GROUP_NULL;
    require_success(MPI_Group_from_session_pset(session_, name, &found));
    return found;
  }

 private:
  MPI_Session session_ = MPI_SESSION_NULL;
};

int create(MPI_Group group, MPI_Comm& comm) {
  return MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
}

int count_members(MPI_Group group) {
  MPI_Comm comm = MPI_COMM_NULL;
  require_success(create(group, comm));
  const int count = sum_over(comm, 1);
  require_success(MPI_Comm_free(&comm));
  return count;
}

int launchers_rank() { return std::atoi(std::getenv("PMI_RANK")); }

void receive_from_no_process() {
  const Session session;
  MPI_Message message = MPI_MESSAGE_NO_PROC;
  MPI_Status status{};
  require_success(MPI_Mrecv(nullptr, 0, MPI_INT, &message, &status));
  require(status.MPI_SOURCE == MPI_PROC_NULL && message == MPI_MESSAGE_NULL);
}

/// The others do not call MPI until rank 0 has had a whole session.
void a_session_needs_no_other_rank() {
  if (launchers_rank() == 0) {
    require(count_members(Session{}.group("mpi://SELF")) == 1);
    receive_from_no_process();
    std::ofstream{"had_a_session"};
  }
  while (!std::filesystem::exists("had_a_session")) std::this_thread::yield();
  require(count_members(Session{}.group("mpi://WORLD")) == 3);
}

void sessions_and_jobs_follow_finalize() {
  MPI_Init(nullptr, nullptr);
  const int size = size_of(MPI_COMM_WORLD);
  MPI_Finalize();
  for (int time = 0; time < 3; ++time)
    require(count_members(Session{}.group("mpi://WORLD")) == size);
  const Job job;
  int count = 1;
  job.world().allreduce(count, sum);
  require(count == size);
}

/// The third rank makes no communicator, and just exits.
void two_ranks_meet_without_the_third() {
  const Session session;
  const std::array ranks{0, 1};
  MPI_Group pair = MPI_GROUP_NULL;
  MPI_Group_incl(session.group("mpi://WORLD"), 2, ranks.data(), &pair);
  if (launchers_rank() < 2) require(count_members(pair) == 2);
}

void a_rank_never_calls_mpi() {
  if (launchers_rank() == 2) return;
  const Session session;
  MPI_Comm comm = MPI_COMM_NULL;
  const int code = create(session.group("mpi://WORLD"), comm);
  require(code != MPI_SUCCESS);
  std::printf("%d: %s\n", launchers_rank(), text_of(code).c_str());
}

const Scenarios scenarios{{"local", a_session_needs_no_other_rank},
                          {"again", sessions_and_jobs_follow_finalize},
                          {"pair", two_ranks_meet_without_the_third},
                          {"absent", a_rank_never_calls_mpi}};

}  // namespace
}  // namespace weft::test

int main(int /*count*/, char** arguments) { weft::test::scenarios.at(arguments[1])(); }

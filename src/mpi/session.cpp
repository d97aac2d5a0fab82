// Sessions and their process sets.
#include "mpi/session.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include <array>
#include <utility>

#include "comm/communicator.hpp"
#include "comm/job.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"
#include "mpi/info.hpp"

namespace weft::mpi {
namespace {

constexpr std::array process_sets{world_set, self_set};

int wanted_thread_level(const Info* info) {
  const auto wanted = info != nullptr ? info->get("thread_level") : std::nullopt;
  if (!wanted) return MPI_THREAD_MULTIPLE;
  for (const int level :
       {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE}) {
    if (*wanted == name_of_thread_level(level)) return level;
  }
  fail(MPI_ERR_INFO_VALUE, "thread_level is \"{}\", which is no thread level", *wanted);
}

impl::Group members_of(std::string_view pset_name) {
  // It is a URI, whose scheme and host may be in either case.
  if (boost::iequals(pset_name, world_set)) return impl::own_job();
  if (boost::iequals(pset_name, self_set)) return impl::Group::range(impl::own_process(), 1);
  fail(MPI_ERR_ARG, "pset_name is \"{}\", but the process sets are {} and {}", pset_name, world_set,
       self_set);
}

}  // namespace

MPI_Session Session::adopt(const SessionPtr& session) {
  const MPI_Session handle = table.add(session);
  session->handle_ = abi::any_handle(handle);
  return handle;
}

WEFT_MPI_ANY_TIME(MPI_Session_init, MPI_Info info, MPI_Errhandler errhandler,
                  MPI_Session* session) {
  const auto made = std::make_shared<Session>();
  if (errhandler != MPI_ERRHANDLER_NULL) made->set_errhandler(errhandler);
  raising_on(made, [&] {
    *not_null(session, "session") = MPI_SESSION_NULL;
    made->thread_level = wanted_thread_level(convert<const Info*>(info, "info"));
    open_model(Model::session, made->thread_level);
    *session = Session::adopt(made);
  });
}

WEFT_MPI(MPI_Session_finalize, MPI_Session& session) {
  const SessionPtr ending = Session::table.share(session, "session");
  raising_on(ending, [&] {
    ending->send_buffer.detach();
    close_model(Model::session);
    Session::table.remove(std::exchange(session, MPI_SESSION_NULL), "session");
  });
}

WEFT_MPI(MPI_Session_get_info, const Session& session, MPI_Info& info) {
  info = create_info({{"thread_level", name_of_thread_level(session.thread_level)},
                      {"mpi_memory_alloc_kinds", memory_kinds}});
}

WEFT_MPI(MPI_Session_get_num_psets, [[maybe_unused]] const Session& session,
         [[maybe_unused]] const Info* info, int& npsets) {
  npsets = process_sets.size();
}

WEFT_MPI(MPI_Session_get_nth_pset, [[maybe_unused]] const Session& session,
         [[maybe_unused]] const Info* info, int n, int& length, char* pset_name) {
  if (n < 0 || n >= std::ssize(process_sets)) {
    fail(MPI_ERR_ARG, "n is {}, but there are {} process sets", n, process_sets.size());
  }
  const std::string_view name = process_sets[n];
  write_text(name, pset_name, not_negative(length, "length", MPI_ERR_ARG), "pset_name");
  length = static_cast<int>(name.size()) + 1;
}

WEFT_MPI(MPI_Session_get_pset_info, [[maybe_unused]] const Session& session,
         std::string_view pset_name, MPI_Info& info) {
  info = create_info({{"mpi_size", std::to_string(members_of(pset_name).size())}});
}

WEFT_MPI(MPI_Group_from_session_pset, Session& session, std::string_view pset_name,
         MPI_Group& newgroup) {
  newgroup = create_group(members_of(pset_name), session.shared_from_this());
}

}  // namespace weft::mpi

// Making and freeing communicators.
#include "comm/construction.hpp"

#include <algorithm>

#include "comm/communicator.hpp"
#include "comm/dynamic/guests.hpp"
#include "comm/dynamic/meeting.hpp"
#include "comm/job.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"
#include "mpi/request.hpp"
#include "runtime/membership.hpp"

namespace weft::mpi {
namespace {

/// Gives a duplicate its handle and its attributes. If a callback fails, none is left behind.
void adopt_duplicate(const Comm& comm, const impl::CommunicatorPtr& duplicate, const Info* hints,
                     MPI_Comm& newcomm) {
  newcomm = MPI_COMM_NULL;
  const MPI_Comm handle = comm.adopt_child(duplicate, hints);
  Comm& child = Comm::table.at(handle, "newcomm");
  try {
    comm.attributes.copy_to(child.attributes, comm.handle());
  } catch (const std::exception&) {
    child.free();
    throw;
  }
  newcomm = handle;
}

void start_duplicate(const Comm& comm, const Info* hints, MPI_Comm& newcomm, MPI_Request& request) {
  const impl::PendingCommunicator pending = impl::start_duplicate(comm.core());
  try {
    adopt_duplicate(comm, pending.communicator, hints, newcomm);
  } catch (const std::exception&) {
    impl::abandon(*pending.request);
    throw;
  }
  request = handle_of(pending.request);
}

/// The same on every rank, by FNV-1a.
Tag tag_for(std::string_view stringtag) {
  if (stringtag.size() > MPI_MAX_STRINGTAG_LEN) {
    fail(MPI_ERR_ARG, "stringtag has {} characters, but the limit is {}", stringtag.size(),
         MPI_MAX_STRINGTAG_LEN);
  }
  std::uint32_t hash = 2166136261U;
  for (const char letter : stringtag)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return Tag{static_cast<int>(hash >> 1)};
}

/// For a communicator with no parent. `errhandler` already hears of errors in making it.
template <class Make>
void make_orphan(const Group& group, const Info* hints, MPI_Errhandler errhandler,
                 MPI_Comm* newcomm, Make make) {
  const auto stand_in = std::make_shared<ErrorTarget>(abi::Kind::communicator);
  if (errhandler != MPI_ERRHANDLER_NULL) stand_in->set_errhandler(errhandler);
  raising_on(stand_in, [&] {
    *not_null(newcomm, "newcomm") = MPI_COMM_NULL;
    const impl::CommunicatorPtr made = make();
    if (!made) return;
    Comm& comm = Comm::adopt(made);
    comm.set_hints(hints);
    comm.inherit_errhandler(*stand_in);
    comm.session = group.session;
    *newcomm = comm.handle();
  });
}

void free_handle(MPI_Comm& handle, void (*before_end)(impl::Communicator&) = nullptr) {
  const std::shared_ptr<Comm> comm = Comm::table.share(handle, "comm");
  raising_on(comm, [&] { comm->free(before_end); });
  handle = MPI_COMM_NULL;
}

}  // namespace

WEFT_MPI(MPI_Comm_dup, const Comm& comm, MPI_Comm& newcomm) {
  adopt_duplicate(comm, impl::duplicate(comm.core()), nullptr, newcomm);
}

WEFT_MPI(MPI_Comm_dup_with_info, const Comm& comm, const Info* info, MPI_Comm& newcomm) {
  adopt_duplicate(comm, impl::duplicate(comm.core()), info, newcomm);
}

WEFT_MPI(MPI_Comm_idup, const Comm& comm, MPI_Comm& newcomm, MPI_Request& request) {
  start_duplicate(comm, nullptr, newcomm, request);
}

WEFT_MPI(MPI_Comm_idup_with_info, const Comm& comm, const Info* info, MPI_Comm& newcomm,
         MPI_Request& request) {
  start_duplicate(comm, info, newcomm, request);
}

WEFT_MPI(MPI_Comm_create, const Comm& comm, const Group& group, MPI_Comm& newcomm) {
  newcomm = comm.adopt_child(impl::create(comm.core(), group));
}

WEFT_MPI(MPI_Comm_create_group, const Comm& comm, const Group& group, Tag tag, MPI_Comm& newcomm) {
  newcomm = comm.adopt_child(impl::create_among(comm.require_intra(), group, tag));
}

WEFT_MPI(MPI_Comm_create_from_group, const Group& group, std::string_view stringtag,
         const Info* info, MPI_Errhandler errhandler, MPI_Comm* newcomm) {
  make_orphan(group, info, errhandler, newcomm,
              [&] { return impl::create_in_session(group, tag_for(stringtag)); });
}

WEFT_MPI(MPI_Comm_split, const Comm& comm, int color, int key, MPI_Comm& newcomm) {
  std::optional<int> colour;
  if (color != MPI_UNDEFINED) colour = static_cast<int>(not_negative(color, "color", MPI_ERR_ARG));
  newcomm = comm.adopt_child(impl::split(comm.core(), colour, key));
}

WEFT_MPI(MPI_Intercomm_create, const Comm& local_comm, Rank local_leader, MPI_Comm peer_comm,
         Rank remote_leader, Tag tag, MPI_Comm& newcomm) {
  impl::Bridge bridge;
  if (local_leader == local_comm.core().rank()) {
    bridge = impl::Bridge::over(Comm::table.at(peer_comm, "peer_comm").core(), remote_leader, tag);
  }
  newcomm = local_comm.adopt_child(impl::connect(local_comm.require_intra(), local_leader, bridge));
}

WEFT_MPI(MPI_Intercomm_create_from_groups, const Group& local_group, Rank local_leader,
         const Group& remote_group, Rank remote_leader, std::string_view stringtag,
         const Info* info, MPI_Errhandler errhandler, MPI_Comm* newcomm) {
  make_orphan(local_group, info, errhandler, newcomm, [&]() -> impl::CommunicatorPtr {
    if (local_group.size() == 0 || remote_group.size() == 0) return nullptr;
    const impl::Process other_leader = remote_group.including({&remote_leader, 1})[Rank{0}];
    const impl::Bridge bridge{.remote_leader = other_leader, .tag = tag_for(stringtag)};
    impl::require_joined();
    const impl::CommunicatorPtr local = impl::create_from_group(local_group, bridge.tag);
    if (!local) fail(MPI_ERR_GROUP, "local_group does not hold this rank");
    return impl::connect(*local, local_leader, bridge);
  });
}

WEFT_MPI(MPI_Intercomm_merge, const Comm& intercomm, int high, MPI_Comm& newcomm) {
  newcomm = intercomm.adopt_child(impl::merge(intercomm.require_inter(), high != 0));
}

WEFT_MPI(MPI_Comm_free, MPI_Comm& comm) { free_handle(comm); }

WEFT_MPI(MPI_Comm_disconnect, MPI_Comm& comm) {
  free_handle(comm, impl::disconnect);
  impl::dismiss_exited_guests();
}

}  // namespace weft::mpi

// Opening and closing a file, and its other collective calls that move no data.
#include "io/file.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/settings.hpp"
#include "comm/collective_logging.hpp"
#include "comm/construction.hpp"
#include "comm/job.hpp"
#include "comm/job_state.hpp"
#include "io/peers.hpp"

namespace weft::impl::io {
namespace {

constexpr Rank first_rank{0};

/// What rank 0 tells the others once it has opened the file.
struct Opened {
  Hints hints;
  rma::Descriptor words;
  std::size_t block_size = 0;
  Offset first_position = 0;
};

int access_flags(Mode mode) {
  if (mode.reads && mode.writes) return O_RDWR;
  return mode.writes ? O_WRONLY : O_RDONLY;
}

int creation_flags(Mode mode) {
  if (!mode.creates) return 0;
  return mode.must_be_new ? O_CREAT | O_EXCL : O_CREAT;
}

/// An NFS client may remember that a name does not exist, until it looks at the folder again.
void refresh_folder_of(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.parent_path() / ".";
  const FileDescriptor opened{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
}

}  // namespace

File::File(Communicator& parent, const OpenArguments& arguments, const Refusal& refusal)
    : communicator_{duplicate(parent, Banks::none)},
      path_{arguments.path},
      mode_{arguments.mode},
      words_{*communicator_} {
  name_communicator(*communicator_, "the file " + path_);
  communicator_->collective_state().log->shows_arguments = false;
  agree_on(*communicator_, refusal, mode_.bits(), "the mode");
  open_everywhere(arguments);
  if (mode_.truncates) on_first_rank([&] { local_->resize(0); });
}

// The threads are joined next, which the watchdog could not see as a wait.
File::~File() {
  attempt([&] { wait_for(collective_thread_); });
}

// Only rank 0 creates the file. If the others could, a path that each node has for itself would
// quietly give several files.
void File::open_everywhere(const OpenArguments& arguments) {
  Communicator& ranks = *communicator_;
  Opened opened{arguments.hints};
  on_first_rank([&] {
    opened.words = words_.create();
    if (mode_.deletes_on_close) absolute_path_ = std::filesystem::absolute(path_);
    local_ = std::make_unique<LocalFile>(path_, access_flags(mode_) | creation_flags(mode_),
                                         arguments.permissions);
    opened.block_size = local_->block_size();
    words_.connect(opened.words);
    if (mode_.appends) words_.set_pointer(opened.first_position = local_->size());
  });
  broadcast(ranks, view_of(opened), first_rank);
  words_.connect(opened.words);
  first_position_ = opened.first_position;

  const int nodes = ranks.collective_state().placement.nodes();
  const std::exception_ptr error = attempt([&] {
    if (local_) return;
    if (mode_.creates && own_node_in(ranks) != 0) refresh_folder_of(path_);
    local_ = std::make_unique<LocalFile>(path_, access_flags(mode_), 0);
  });
  // The job's other nodes may open the same file on other communicators.
  const bool is_shared =
      nodes > 1 || (job_state().node.members().size() < processes().size() && !mode_.is_unique);
  const bool is_nfs = !error && is_shared && (arguments.is_nfs || local_->is_on_nfs());
  has_several_caches_ = share_outcome(ranks, error, is_nfs ? 1 : 0).greatest != 0;
  if (has_several_caches_) {
    local_->use_locks(have_working_locks());
    is_forwarding_ = nodes > 1 && mode_.writes && !have_working_locks();
  }
  if (is_forwarding_) {
    on_first_rank([&] { server_ = std::make_unique<StorageServer>(ranks, *local_); });
    if (own_node_in(ranks) != 0) forwarded_ = std::make_unique<ForwardedStorage>(ranks);
  }
  two_phase_ =
      std::make_unique<TwoPhase>(ranks, storage(), is_forwarding_ ? 1 : nodes, opened.block_size);
  two_phase_->set_hints(opened.hints);
}

// The first call is collective. On a mount with `nolock` or `localflock` a lock succeeds, but other
// nodes do not see it.
bool File::have_working_locks() {
  if (has_working_locks_) return *has_working_locks_;
  const bool is_first = communicator_->rank() == first_rank;
  const bool is_held = is_first && local_->set_probe_lock(true);
  barrier(*communicator_);
  const bool works = is_first ? is_held : local_->sees_probe_lock();
  const bool works_everywhere = share_outcome(*communicator_, {}, works ? 1 : 0).least != 0;
  if (is_held) static_cast<void>(local_->set_probe_lock(false));
  return has_working_locks_.emplace(works_everywhere);
}

void File::on_first_rank(const std::function<void()>& work) {
  share_outcome(*communicator_, communicator_->rank() == first_rank ? attempt(work) : nullptr);
}

void File::log(Call call) {
  enter_in_log(communicator_->collective_state(),
               watchdog::Signature{.other = watchdog::Signature::Other::file,
                                   .bytes = static_cast<std::uint64_t>(call)});
}

void File::wait_for(const IoThread& thread) {
  await(*communicator_, [&] { return thread.is_idle(); }, "earlier nonblocking calls");
}

void File::enter(Call call) {
  wait_for(collective_thread_);
  log(call);
}

void File::require(Direction direction) const {
  if (direction == Direction::read && !mode_.reads) {
    fail(Errc::access, "cannot read {}: it was opened only for writing", path_);
  }
  if (direction == Direction::write && !mode_.writes) {
    fail(Errc::read_only, "cannot change {}: it was opened only for reading", path_);
  }
}

std::exception_ptr File::finish_writes(bool syncs) {
  const std::exception_ptr error = syncs ? attempt([&] { local_->sync(); }) : nullptr;
  const auto entered = communicator_->context().enter();
  const std::exception_ptr unseen = std::exchange(communicator_->unseen_error, nullptr);
  return unseen ? unseen : error;
}

void File::close() {
  wait_for(independent_thread_);
  enter(Call::close);
  if (is_forwarding_) barrier(*communicator_);
  server_.reset();
  const bool syncs = settings().file_close == Settings::FileClose::sync && !mode_.deletes_on_close;
  const std::exception_ptr not_synced = finish_writes(syncs);
  const std::exception_ptr not_closed = attempt([&] { local_->close(); });
  const std::exception_ptr error =
      attempt([&] { share_outcome(*communicator_, not_synced ? not_synced : not_closed); });
  if (mode_.deletes_on_close) on_first_rank([&] { remove_file(absolute_path_); });
  if (error) std::rethrow_exception(error);
}

void File::sync() {
  wait_for(independent_thread_);
  enter(Call::sync);
  if (is_forwarding_) barrier(*communicator_);
  share_outcome(*communicator_, finish_writes(true));
}

void File::resize(Offset size, const Refusal& refusal) {
  enter(Call::resize);
  agree_on(*communicator_, refusal, static_cast<std::int64_t>(size), "the size");
  require(Direction::write);
  on_first_rank([&] { local_->resize(size); });
}

void File::preallocate(Offset size, const Refusal& refusal) {
  enter(Call::preallocate);
  agree_on(*communicator_, refusal, static_cast<std::int64_t>(size), "the size");
  require(Direction::write);
  on_first_rank([&] { local_->preallocate(size); });
}

void File::set_atomic(bool is_atomic) {
  enter(Call::set_atomic);
  agree_on(*communicator_, {}, is_atomic ? 1 : 0, "the flag");
  local_->use_locks((is_atomic || has_several_caches_) && have_working_locks());
  is_atomic_ = is_atomic;
}

void File::set_hints(const Hints& hints) {
  enter(Call::set_hints);
  Hints first = hints;
  broadcast(*communicator_, view_of(first), first_rank);
  two_phase_->set_hints(first);
}

Offset File::move_shared_pointer(const std::function<Offset(Offset)>& position,
                                 const Refusal& refusal, std::int64_t same, const char* arguments) {
  enter(Call::move_shared_pointer);
  agree_on(*communicator_, refusal, same, arguments);
  Offset before = 0;
  const std::exception_ptr error = attempt([&] {
    if (communicator_->rank() != first_rank) return;
    before = words_.advance_pointer(0);
    words_.set_pointer(position(before));
  });
  return share_outcome(*communicator_, error, static_cast<std::int64_t>(before)).greatest;
}

}  // namespace weft::impl::io

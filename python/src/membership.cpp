#include "membership.hpp"

#include <unistd.h>

#include <weft/error.hpp>
#include <weft/job.hpp>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <unordered_map>

namespace weft_torch {
namespace {

// A store may hold the keys of an earlier job, as when torchrun restarts its workers. So each rank
// asks under a key that is new, and rank 0 answers with a prefix that is new.
std::string agree_on_prefix(c10d::Store& store, int rank, int size) {
  const auto answer_to = [](std::int64_t question) { return c10::str("weft/answer/", question); };
  if (rank != 0) {
    std::string prefix = store.get_to_str(answer_to(store.add("weft/questions", 1)));
    store.add(prefix + "answered", 1);
    return prefix;
  }
  std::string prefix = c10::str(store.add("weft/jobs", 1), "/");
  const auto deadline = std::chrono::steady_clock::now() + store.getTimeout();
  for (std::int64_t last = 0, come = 0; (come = 1 + store.add(prefix + "answered", 0)) < size;) {
    TORCH_CHECK_WITH(DistBackendError, std::chrono::steady_clock::now() < deadline, "weft: only ",
                     come, " of ", size, " ranks came within the time limit");
    for (const std::int64_t asked = store.add("weft/questions", 0); last < asked;) {
      store.set(answer_to(++last), prefix);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return prefix;
}

class TorchStore final : public weft::Store {
 public:
  // Weft's threads need a connection of their own, since the program may be waiting on the first.
  explicit TorchStore(const c10d::DistributedBackendOptions& options)
      : served_{options.store},
        store_{served_->clone()},
        prefix_{agree_on_prefix(*served_, options.group_rank, options.group_size)} {}

  void set(const std::string& key, const std::string& value) override {
    open().set(prefix_ + key, value);
  }
  std::string get(const std::string& key) override { return open().get_to_str(prefix_ + key); }

  /// A file store removes its file.
  void close() {
    store_.reset();
    served_.reset();
  }

 private:
  c10d::Store& open() {
    TORCH_CHECK(store_, "the process is exiting");
    return *store_;
  }

  /// Keeps rank 0's server up, from which other ranks take addresses on first contact.
  c10::intrusive_ptr<c10d::Store> served_;
  c10::intrusive_ptr<c10d::Store> store_;
  std::string prefix_;
};

struct Membership {
  std::mutex mutex;
  pid_t process = ::getpid();
  std::shared_ptr<TorchStore> store;
  std::unique_ptr<weft::Job> job;
  /// By PyTorch's global rank. Empty if those are the job's ranks.
  std::unordered_map<std::int64_t, weft::Rank> ranks;
  std::atomic<bool> has_failed = false;
};

void leave_at_exit(int status, void* state) {
  auto& own = *static_cast<Membership*>(state);
  if (own.process != ::getpid()) return;
  if (status == 0 && !own.has_failed) own.job.reset();
  if (own.store && !own.job) own.store->close();
}

// Never destroyed, since the end of a job waits for the other ranks.
Membership& membership() {
  static Membership& own = *[] {
    auto* const made = new Membership;
    ::on_exit(leave_at_exit, made);
    return made;
  }();
  return own;
}

void begin_job(Membership& own, const c10d::DistributedBackendOptions& options) {
  auto store = std::make_shared<TorchStore>(options);
  own.job = std::make_unique<weft::Job>(store, weft::Rank{options.group_rank}, options.group_size);
  own.store = std::move(store);
  own.has_failed = false;
  own.ranks.clear();
  for (int rank = 0; const std::int64_t global : options.global_ranks_in_group) {
    own.ranks.emplace(global, weft::Rank{rank++});
  }
}

weft::Rank rank_in_job(const Membership& own, std::int64_t global) {
  if (own.ranks.empty()) return weft::Rank{static_cast<int>(global)};
  const auto found = own.ranks.find(global);
  TORCH_CHECK_VALUE(found != own.ranks.end(), "weft: rank ", global,
                    " is not in this process's first weft group; make a group of all ranks first");
  return found->second;
}

}  // namespace

weft::Communicator join_group(const c10d::DistributedBackendOptions& options) try {
  Membership& own = membership();
  const std::lock_guard lock{own.mutex};
  const std::vector<std::int64_t>& globals = options.global_ranks_in_group;
  if (!own.job || globals.empty()) begin_job(own, options);
  std::vector<weft::Rank> ranks;
  for (int rank = 0; rank < options.group_size; ++rank) {
    ranks.push_back(globals.empty() ? weft::Rank{rank} : rank_in_job(own, globals[rank]));
  }
  return own.job->world().subgroup(ranks);
} catch (const weft::Error& error) {
  note_failure();
  C10_THROW_ERROR(DistBackendError, error.what());
}

void note_failure() { membership().has_failed = true; }

void leave_job(const weft::Communicator& everyone) try {
  Membership& own = membership();
  const std::lock_guard lock{own.mutex};
  if (own.has_failed) return;
  everyone.barrier();
  own.job.reset();
} catch (const weft::Error& error) {
  note_failure();
  if (error.code() == weft::Errc::lost || error.code() == weft::Errc::revoked) return;
  C10_THROW_ERROR(DistBackendError, error.what());
}

}  // namespace weft_torch

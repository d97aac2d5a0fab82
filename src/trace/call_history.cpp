#include "trace/call_history.hpp"

#include <pthread.h>

#include "base/pool.hpp"
#include "trace/caller.hpp"

constinit thread_local const void* weft_caller [[gnu::tls_model("initial-exec")]] = nullptr;

namespace weft::impl {
namespace {

struct CallHistories {
  std::mutex mutex;
  Pool<CallHistory> pool;
};

// Never destroyed, since threads may call the library while the process exits.
CallHistories& histories() {
  static auto* const list = new CallHistories;
  return *list;
}

}  // namespace

CallHistory& CallHistory::take() {
  const std::lock_guard lock{histories().mutex};
  return histories().pool.take();
}

// A key's destructor runs after those of the thread's own objects, which may call the library.
CallHistory& CallHistory::adopt() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    ::pthread_key_create(&made, [](void* history) {
      own_ = nullptr;
      const std::lock_guard lock{histories().mutex};
      unobserved_.set(nullptr);
      static_cast<CallHistory*>(history)->shortcut_ = nullptr;
      histories().pool.give_back(*static_cast<CallHistory*>(history));
    });
    return made;
  }();

  const std::lock_guard lock{histories().mutex};
  own_ = this;
  ::pthread_setspecific(key, own_);
  own_->shortcut_ = &unobserved_;
  if (!is_observing()) unobserved_.set(own_);
  return *own_;
}

void CallHistory::review_observation() {
  const std::lock_guard lock{histories().mutex};
  calls_are_observed = is_recording() || is_profiling();
  for (CallHistory& history : histories().pool.all()) {
    if (history.shortcut_ != nullptr) history.shortcut_->set(is_observing() ? nullptr : &history);
  }
}

std::vector<CallHistory*> CallHistory::all() {
  const std::lock_guard lock{histories().mutex};
  std::vector<CallHistory*> all;
  for (CallHistory& history : histories().pool.all()) all.push_back(&history);
  return all;
}

}  // namespace weft::impl

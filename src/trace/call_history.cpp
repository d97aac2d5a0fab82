#include "trace/call_history.hpp"

#include <pthread.h>

namespace weft::impl {
namespace {

struct CallHistories {
  std::mutex mutex;
  std::vector<CallHistory*> all;
  std::vector<CallHistory*> spare;
};

// Never destroyed, since threads may call the library while the process exits.
CallHistories& histories() {
  static auto* const list = new CallHistories;
  return *list;
}

}  // namespace

// A key's destructor runs after those of the thread's own objects, which may call the library.
CallHistory& CallHistory::enlist() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    ::pthread_key_create(&made, [](void* history) {
      own_ = nullptr;
      const std::lock_guard lock{histories().mutex};
      histories().spare.push_back(static_cast<CallHistory*>(history));
    });
    return made;
  }();

  CallHistories& list = histories();
  const std::lock_guard lock{list.mutex};
  if (list.spare.empty()) {
    list.spare.reserve(list.all.size() + 1);
    list.spare.push_back(list.all.emplace_back(new CallHistory));
  }
  own_ = list.spare.back();
  list.spare.pop_back();
  ::pthread_setspecific(key, own_);
  return *own_;
}

std::vector<CallHistory*> CallHistory::all() {
  const std::lock_guard lock{histories().mutex};
  return histories().all;
}

}  // namespace weft::impl

#include "base/journal.hpp"

#include <pthread.h>

namespace weft::impl {
namespace {

struct Journals {
  std::mutex mutex;
  std::vector<Journal*> all;
  std::vector<Journal*> spare;
};

// Never destroyed, since threads may call the library while the process exits.
Journals& journals() {
  static auto* const list = new Journals;
  return *list;
}

}  // namespace

// A key's destructor runs after those of the thread's own objects, which may call the library.
Journal& Journal::enlist() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    ::pthread_key_create(&made, [](void* journal) {
      own_ = nullptr;
      const std::lock_guard lock{journals().mutex};
      journals().spare.push_back(static_cast<Journal*>(journal));
    });
    return made;
  }();

  Journals& list = journals();
  const std::lock_guard lock{list.mutex};
  if (list.spare.empty()) {
    list.spare.reserve(list.all.size() + 1);
    list.spare.push_back(list.all.emplace_back(new Journal));
  }
  own_ = list.spare.back();
  list.spare.pop_back();
  ::pthread_setspecific(key, own_);
  return *own_;
}

std::vector<Journal*> Journal::all() {
  const std::lock_guard lock{journals().mutex};
  return journals().all;
}

}  // namespace weft::impl

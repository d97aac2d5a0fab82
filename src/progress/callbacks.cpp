#include "progress/callbacks.hpp"

#include <sys/eventfd.h>

#include "base/error.hpp"
#include "progress/contexts.hpp"
#include "trace/recorder.hpp"

namespace weft::impl {

void Callback::on_complete() { owner_->make_ready(*this); }

Callback& Callbacks::adopt(std::unique_ptr<Callback> callback, bool is_owed) {
  are_in_use_.store(true, std::memory_order_relaxed);
  callback->owner_ = this;
  callback->is_owed_ = is_owed;
  if (is_owed) ++owed_;
  return *callback.release();
}

void Callbacks::make_ready(Callback& callback) {
  const CallbackPlace place = callback.place();
  if (!std::exchange(callback.is_owed_, true)) ++owed_;
  {
    const std::lock_guard lock{mutex_};
    lane(place).ready.push(&callback);
    const bool is_first = lane(place).size++ == 0;
    if (is_first && place == CallbackPlace::progress && event_) ::eventfd_write(event_.get(), 1);
  }
  if (place == CallbackPlace::engine) engine_.rouse();
}

std::unique_ptr<Callback> Callbacks::take(CallbackPlace place) {
  const std::lock_guard lock{mutex_};
  if (lane(place).ready.empty()) return nullptr;
  if (--lane(place).size == 0 && place == CallbackPlace::progress && event_) {
    eventfd_t count = 0;
    ::eventfd_read(event_.get(), &count);
  }
  return std::unique_ptr<Callback>{lane(place).ready.pop()};
}

// Callbacks that become ready meanwhile wait for the next call, so a chain cannot keep the thread.
std::size_t Callbacks::run(CallbackPlace place) {
  WEFT_ASSERT(!ContextLock::is_any_held_here());
  if (!has_ready(place)) return 0;
  const int on_engine = place == CallbackPlace::engine ? 1 : 0;
  on_engine_ += on_engine;
  if (on_engine != 0) engine_thread_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  std::size_t count = 0;
  for (const std::size_t ready = lane(place).size.load(); count < ready; ++count) {
    std::unique_ptr<Callback> callback = take(place);
    if (!callback) break;
    const Recorded recorded{Activity::engine, "callback"};
    callback->run();
    callback.reset();
    --owed_;
  }
  on_engine_ -= on_engine;
  if (count != 0) engine_.contexts().doorbell().ring();
  return count;
}

int Callbacks::descriptor() {
  const std::lock_guard lock{mutex_};
  if (!event_) {
    const unsigned is_readable = has_ready(CallbackPlace::progress) ? 1 : 0;
    event_ = FileDescriptor{::eventfd(is_readable, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (!event_) fail_system("cannot make a descriptor for callbacks");
  }
  return event_.get();
}

}  // namespace weft::impl

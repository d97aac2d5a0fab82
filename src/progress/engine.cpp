#include "progress/engine.hpp"

#include <sched.h>
#include <unistd.h>

#include <cstdlib>

#include "progress/contexts.hpp"

namespace weft::impl {
namespace {

/// The engine that `exit` has to stop, because `exit` shuts libfabric down under the threads.
std::atomic<Engine*> running_engine = nullptr;

// A thread that is in a user's code, or that called `exit` itself, cannot be waited for.
constexpr std::chrono::seconds longest_wait_at_exit{1};

}  // namespace

void Engine::wake_for(Context& context, Wake wake) {
  context.lock().enable_while_held();
  std::call_once(started_, [&] {
    // A thread that sleeps for one context has to enter them all.
    if (contexts_.each().size() > 1 || options_.threads > 1) contexts_.allow_threads();
    start();
  });
  context.progress_state().wake_for(wake);
  threads_[context.index() % count_threads()]->wake();
}

void Engine::make_way() {
  if (!threads_.front()->has_own_core()) ::sched_yield();
}

void Engine::start() {
  for (std::size_t index = threads_.size(); index < count_threads(); ++index) {
    threads_.push_back(std::make_unique<EngineThread>(*this, index));
    thread_pool_.enlist(threads_.back()->bell());
  }
  process_ = ::getpid();
  running_engine = this;
  std::atexit([] {
    if (Engine* const engine = running_engine) engine->stop_at_exit();
  });
  for (const std::unique_ptr<EngineThread>& thread : threads_) thread->start();
}

void Engine::stop() {
  if (process_ != ::getpid()) return;  // never started, or the threads are the parent's
  running_engine = nullptr;
  for (const std::unique_ptr<EngineThread>& thread : threads_) thread->ask_to_stop();
  for (const std::unique_ptr<EngineThread>& thread : threads_) thread->join();
}

void Engine::resume() {
  if (process_ == ::getpid()) start();
}

void Engine::stop_at_exit() {
  if (process_ != ::getpid()) return;
  for (const std::unique_ptr<EngineThread>& thread : threads_) thread->ask_to_stop();
  for (const std::unique_ptr<EngineThread>& thread : threads_) thread->join(longest_wait_at_exit);
  if (is_exclusive()) leave_work_to_callers();
}

// The program's own exit handlers may come later, and call collectives or finalise.
void Engine::leave_work_to_callers() {
  mode_ = Mode::on_request;
  for (const std::unique_ptr<Context>& context : contexts_.each()) {
    // The thread that exits may itself be inside the context.
    const std::unique_lock entered{context->lock(), std::try_to_lock};
    if (!entered) continue;
    for (Request* const request : context->requests().list_taken()) {
      if (request->task && request->task->runner == Runner::engine) {
        request->task->runner = Runner::anyone;
      }
    }
  }
}

}  // namespace weft::impl

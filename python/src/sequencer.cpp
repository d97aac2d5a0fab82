#include "sequencer.hpp"

#include <pthread.h>

#include <thread>

namespace weft_torch {
namespace {

thread_local const Sequencer* running_here = nullptr;

}  // namespace

void Sequencer::start(const std::shared_ptr<Operation>& collective) {
  if (is_own_thread()) {
    collective->start();
    return collective->wait();
  }
  const std::lock_guard lock{mutex_};
  if (tasks_.empty()) return collective->start();
  add_while_locked([collective] { collective->start(); });
}

void Sequencer::add(std::function<void()> task) {
  const std::lock_guard lock{mutex_};
  add_while_locked(std::move(task));
}

// Nobody joins the thread, since it may need the interpreter's lock.
void Sequencer::add_while_locked(std::function<void()> task) {
  if (!has_thread_) std::thread{&Sequencer::run, shared_from_this()}.detach();
  has_thread_ = true;
  tasks_.push_back(std::move(task));
  changed_.notify_all();
}

bool Sequencer::is_own_thread() const { return running_here == this; }

void Sequencer::drain() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return tasks_.empty() || is_own_thread(); });
}

void Sequencer::close() {
  const std::lock_guard lock{mutex_};
  is_closed_ = true;
  changed_.notify_all();
}

void Sequencer::run() {
  running_here = this;
  ::pthread_setname_np(::pthread_self(), "weft-futures");
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait(lock, [&] { return !tasks_.empty() || is_closed_; });
    if (tasks_.empty()) break;
    std::function<void()> task = std::move(tasks_.front());
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    tasks_.pop_front();
    changed_.notify_all();
  }
  has_thread_ = false;
}

}  // namespace weft_torch

// Users' code that runs when a request has ended, with no context held.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "base/file_descriptor.hpp"
#include "base/queue.hpp"
#include "p2p/request.hpp"

namespace weft::impl {

class Callbacks;
class Engine;

enum class CallbackPlace : std::uint8_t { engine, progress };

class Callback : public RequestListener {
 public:
  explicit Callback(CallbackPlace place) : place_{place} {}
  virtual ~Callback() = default;
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;

  virtual void run() noexcept = 0;

  [[nodiscard]] CallbackPlace place() const { return place_; }
  void on_complete() final;

 private:
  friend Callbacks;

  CallbackPlace place_;
  Callbacks* owner_ = nullptr;
  bool is_owed_ = false;
};

class Callbacks {
 public:
  explicit Callbacks(Engine& engine) : engine_{engine} {}

  /// Keeps the callback until it has run, which is after its `on_complete`. The job does not end
  /// before every owed callback has run, and each callback is owed once it is ready.
  Callback& adopt(std::unique_ptr<Callback> callback, bool is_owed);
  [[nodiscard]] bool has_owed() const { return owed_.load() != 0; }

  /// Whether a program has ever given a callback, and so may act while all its threads wait.
  [[nodiscard]] bool are_in_use() const { return are_in_use_.load(); }
  [[nodiscard]] bool is_engine_busy() {
    return has_ready(CallbackPlace::engine) || on_engine_ != 0;
  }

  [[nodiscard]] bool is_engine_thread() const {
    return engine_thread_ == std::this_thread::get_id();
  }

  [[nodiscard]] bool has_ready(CallbackPlace place) { return lane(place).size.load() != 0; }
  /// Runs the callbacks that are ready now, in the order in which they became so, and says how
  /// many.
  std::size_t run(CallbackPlace place);
  /// For a callback that a peer's message has caused: more are likely to follow soon.
  void expect_more() { expects_more_.store(true, std::memory_order_relaxed); }
  bool take_expectation() { return expects_more_.exchange(false, std::memory_order_relaxed); }
  /// Readable while any callback is ready for `CallbackPlace::progress`.
  int descriptor();

 private:
  friend Callback;

  struct Lane {
    Queue<Callback*> ready;
    std::atomic<std::size_t> size = 0;
  };

  Lane& lane(CallbackPlace place) { return lanes_[static_cast<std::size_t>(place)]; }
  void make_ready(Callback& callback);
  std::unique_ptr<Callback> take(CallbackPlace place);

  Engine& engine_;
  std::mutex mutex_;
  std::array<Lane, 2> lanes_;
  FileDescriptor event_;
  std::atomic<std::size_t> owed_ = 0;
  std::atomic<bool> are_in_use_ = false;
  std::atomic<bool> expects_more_ = false;
  /// Not 0 while the engine is running callbacks.
  std::atomic<int> on_engine_ = 0;
  /// The one that runs them.
  std::atomic<std::thread::id> engine_thread_;
};

}  // namespace weft::impl

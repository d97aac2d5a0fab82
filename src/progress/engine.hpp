// The async progress threads, which finish nonblocking operations while their callers are away.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/thread_pool.hpp"
#include "p2p/task.hpp"
#include "progress/engine_cores.hpp"
#include "progress/engine_thread.hpp"
#include "progress/progress_state.hpp"

namespace weft::impl {

class Engine {
 public:
  enum class Mode : std::uint8_t {
    on_request,  ///< it runs only for callbacks
    background,  ///< it finishes what callers leave
    exclusive,   ///< it alone runs collectives, also the blocking ones
  };
  struct Options {
    Mode mode = Mode::background;
    int threads = 1;
  };

  Engine(Contexts& contexts, Options options) : contexts_{contexts}, options_{options} {}
  ~Engine() { stop(); }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  [[nodiscard]] Mode mode() const { return mode_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_exclusive() const { return mode() == Mode::exclusive; }
  [[nodiscard]] Contexts& contexts() const { return contexts_; }
  [[nodiscard]] const EngineCores& cores() const { return cores_; }
  /// Before the first `wake_for`.
  void place_on(EngineCores cores) { cores_ = std::move(cores); }
  ThreadPool& thread_pool() { return thread_pool_; }

  /// The program lets its operators run on any thread.
  void allow_user_code() { runs_user_code_ = true; }
  /// Who may run a collective.
  [[nodiscard]] Runner runner_of(bool has_user_code) const {
    if (has_user_code && !runs_user_code_.load(std::memory_order_relaxed)) return Runner::caller;
    return is_exclusive() ? Runner::engine : Runner::anyone;
  }

  /// Turns on async progress for this context, which must be entered. The first call starts all the
  /// threads.
  void wake_for(Context& context, Wake wake);
  /// Wakes the thread that runs callbacks. Needs an earlier `wake_for`.
  void rouse() { threads_.front()->wake(); }
  /// Gives this core to that thread, if it has none of its own.
  void make_way();
  [[nodiscard]] std::size_t count_threads() const { return options_.threads; }
  /// Ends the threads, and leaves their work undone.
  void stop();
  /// Starts the threads again that `stop` has ended.
  void resume();

 private:
  void start();
  void stop_at_exit();
  void leave_work_to_callers();

  Contexts& contexts_;
  Options options_;
  std::atomic<Mode> mode_ = options_.mode;
  EngineCores cores_;
  std::atomic<bool> runs_user_code_ = false;
  std::once_flag started_;
  pid_t process_ = 0;
  ThreadPool thread_pool_;
  std::vector<std::unique_ptr<EngineThread>> threads_;
};

}  // namespace weft::impl

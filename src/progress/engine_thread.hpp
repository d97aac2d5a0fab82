// One thread of the engine. It serves its contexts while they have work and no caller, dozes while
// work may soon come, and otherwise sleeps until it is woken.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "base/backoff.hpp"

namespace weft::impl {

class Context;
class Engine;

class EngineThread {
 public:
  /// The contexts are dealt out among the threads, as they are made.
  EngineThread(Engine& engine, std::size_t index);
  ~EngineThread();
  EngineThread(const EngineThread&) = delete;
  EngineThread& operator=(const EngineThread&) = delete;

  [[nodiscard]] bool has_own_core() const { return has_own_core_; }
  /// What the thread sleeps on unless it is serving.
  Doorbell& bell() { return bell_; }
  void start();
  void wake();
  void ask_to_stop();
  void join(std::optional<std::chrono::seconds> limit = {});

 private:
  struct Charge {
    Context* context;
    std::uint32_t polls_seen = 0;
    int idle_ticks = 0;
  };

  void run();
  void take_new_contexts();
  void run_callbacks();
  [[nodiscard]] bool has_other_work() const;
  [[nodiscard]] bool is_needed(const Charge& charge) const;
  void work_on(Context& context, Condition done);
  void serve(Charge& charge);
  void rest();
  bool take_wake();
  void count_tick(Charge& charge) const;
  void set_prompt(bool is_prompt);

  Engine& engine_;
  std::size_t index_;
  std::vector<Charge> charges_;
  WaitPolicy wait_policy_;
  std::atomic<bool> has_own_core_ = false;
  bool is_prompt_ = true;
  Doorbell bell_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> has_ended_ = false;
  std::thread thread_;
};

}  // namespace weft::impl

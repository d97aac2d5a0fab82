#include "watchdog/local_monitor.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/running_time.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "process/process_table.hpp"
#include "watchdog/report.hpp"

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;

constexpr auto worth_a_survey = 1s;
// Polls in one period that show a busy loop. A program that computes between its tests makes fewer.
constexpr std::uint64_t polls_of_a_loop = 50;
constexpr std::uint64_t reports_between_probes = 32;
constexpr Envelope of_no_message{.tag = Envelope::open_tag - 1};
constexpr std::size_t most_open_logs = 8;
// A thread that is in a user's code inside a call never reports a wait.
constexpr auto time_to_park = 2s;

Clock::time_point start_of(const LongWait& wait) { return Clock::time_point{wait.began_running}; }

double seconds_since(Clock::time_point then) {
  return std::chrono::duration<double>{Clock::now() - then}.count();
}

std::optional<LongWait> long_wait_in(CallHistory& history) {
  const std::lock_guard lock{history.mutex};
  return history.long_wait;
}

std::vector<PastCall> calls_in(const CallHistory& history) {
  std::vector<PastCall> calls;
  const std::uint64_t count = history.entry_count.get();
  for (std::uint64_t index = count - std::min(count, CallHistory::length); index < count; ++index) {
    const CallHistory::Entry& entry = history.entries[index % CallHistory::length];
    calls.push_back(
        {call_name(entry.name.get()), describe_site(entry.address.get()), entry.repeats.get()});
  }
  return calls;
}

/// One for each peer that is still there, in order.
std::vector<PacketCount> merged(const std::vector<PacketCount>& counts) {
  std::map<int, PacketCount> by_peer;
  for (const auto& [peer, sent, received] : counts) {
    PacketCount& sum = by_peer[peer];
    sum = {peer, sum.sent + sent, sum.received + received};
  }
  std::vector<PacketCount> sums;
  sums.reserve(by_peer.size());
  for (const auto& [peer, sum] : by_peer) {
    if (!processes().is_gone(Process{peer})) sums.push_back(sum);
  }
  return sums;
}

/// A survey covers one job, so a wait that another job could end is not quiet.
void leave_out_other_jobs(LongWait& wait, int own_size) {
  if (processes().size() <= own_size) return;
  std::optional<std::vector<int>>& peers = wait.awaited.waits_for;
  if (!peers || std::erase_if(*peers, [&](int peer) { return peer >= own_size; }) != 0) {
    wait.is_quiet = false;
  }
  std::erase_if(wait.packets, [&](const PacketCount& count) { return count.peer >= own_size; });
}

/// This thread's id in /proc. In a PID namespace with its parent's /proc, `gettid` differs.
int own_thread() {
  std::error_code failure;
  const std::filesystem::path task = std::filesystem::read_symlink("/proc/thread-self", failure);
  return parse_integer<int>(task.filename().string()).value_or(::gettid());
}

bool is_weft_thread(int thread) {
  std::string name;
  std::getline(std::ifstream{fmt::format("/proc/self/task/{}/comm", thread)}, name);
  return name.starts_with("weft-engine-") || name == "weft-io" || name == "weft-name" ||
         name == "weft-watch";
}

}  // namespace

std::set<int> list_threads() {
  std::set<int> threads;
  std::error_code failure;
  for (std::filesystem::directory_iterator task{"/proc/self/task", failure};
       task != std::filesystem::directory_iterator{}; task.increment(failure)) {
    threads.insert(parse_integer<int>(task->path().filename().string()).value_or(0));
  }
  return threads;
}

void LocalMonitor::take_other_threads_as_own() {
  library_threads_ = list_threads();
  library_threads_.erase(own_thread());
}

void LocalMonitor::set_verdict(const Error& verdict) {
  if (has_verdict_) return;
  verdict_ = std::make_exception_ptr(verdict);
  has_verdict_ = true;
  contexts_.doorbell().ring_in_order();
}

void LocalMonitor::raise_verdict() {
  for (const std::unique_ptr<Context>& context : contexts_.each()) {
    const auto entered = context->enter();
    context->halt(verdict_);
  }
  std::rethrow_exception(verdict_);
}

void LocalMonitor::park_other_threads() {
  const auto is_in_call = [own = &CallHistory::own()](const CallHistory* history) {
    return history != own && history->current.get() != nullptr;
  };
  parker_ = &CallHistory::own();
  const Clock::time_point deadline = Clock::now() + time_to_park;
  while (std::ranges::any_of(CallHistory::all(), is_in_call) && Clock::now() < deadline) {
    poll_until({}, Clock::now() + 1ms);
  }
}

void LocalMonitor::park() {
  CallHistory::own().current.set(nullptr);
  on_wait_over();
  while (true) ::pause();
}

void LocalMonitor::on_waited(const Waited& stretch, const Describe& describe) {
  CallHistory::own().waited.add(
      std::min<std::chrono::nanoseconds>(stretch.time, RunningTime::longest_step).count());
  if (!is_profiling()) return;
  note_idle(instant_of(stretch.idle_since), instant_of(stretch.end), describe);
  if (const void* const site = take_site_to_check()) relocate_call(skip_bindings(site));
}

void LocalMonitor::on_long_wait(std::chrono::steady_clock::time_point began, Describe describe) {
  raise_any_verdict();
  CallHistory& history = CallHistory::own();
  if (const CallHistory* const parker = parker_; parker != nullptr && parker != &history) park();
  const CallSite* const call = history.current.get();
  LongWait wait{.began = began, .awaited = describe()};
  if (is_leaving_) wait.awaited.waits_for.emplace();

  const std::optional<LongWait>& previous = history.long_wait;  // only this thread writes it
  if (call != nullptr) {
    wait.call = call->name;
    wait.address = previous ? previous->address : skip_bindings(call->address);
    if (wait.address != call->address) logs_.relocate(wait.awaited.log, *call, wait.address);
  }
  wait.reports = previous ? previous->reports + 1 : 1;
  wait.began_running =
      previous ? previous->began_running : (Clock::now() - long_enough).time_since_epoch();
  add_contexts(wait);
  if (is_credit_wanted_.exchange(false)) {
    for (const std::unique_ptr<Context>& context : contexts_.each()) {
      const auto entered = context->enter();
      context->p2p().flow_control().raise(credit_reserve_);
    }
    wait.is_quiet = false;
  } else if (previous && previous->moves == wait.moves) {
    wait.can_raise_credit =
        previous->can_raise_credit ? *previous->can_raise_credit : can_raise_credit();
  }

  const std::lock_guard lock{history.mutex};
  history.long_wait = std::move(wait);
}

bool LocalMonitor::can_raise_credit() {
  return !settings().is_credit_fixed &&
         std::ranges::any_of(contexts_.each(), [&](const std::unique_ptr<Context>& context) {
           const auto entered = context->enter();
           return context->p2p().flow_control().can_raise(credit_reserve_);
         });
}

void LocalMonitor::add_contexts(LongWait& wait) {
  Callbacks& callbacks = contexts_.callbacks();
  wait.is_quiet = !callbacks.is_engine_busy() && !wait.awaited.has_limit;
  for (const std::unique_ptr<Context>& context : contexts_.each()) {
    const auto entered = context->enter();
    // A message that a provider holds unmatched counts as in flight until a probe fetches it.
    if (wait.reports % reports_between_probes == 1) context->p2p().peek(of_no_message);
    wait.is_quiet &= context->is_quiet();
    wait.moves += context->moves();
    if (const Card* const card = context->card()) {
      const Card::Activity activity = card->activity();
      wait.is_quiet &= activity.is_quiet;
      wait.moves += activity.ended;
    }
    context->endpoints().transport().count_packets(wait.packets);
    // Any peer could set off a callback that does what is awaited.
    if (callbacks.are_in_use() || context->has_progress_references())
      wait.awaited.waits_for.reset();
  }
  leave_out_other_jobs(wait, world_size_);
  wait.is_quiet &= !callbacks.is_engine_busy();
}

void LocalMonitor::on_wait_over() noexcept {
  CallHistory& history = CallHistory::own();
  const std::lock_guard lock{history.mutex};
  history.long_wait.reset();
}

LocalMonitor::Totals LocalMonitor::totals() const {
  Totals sums;
  for (const CallHistory* const history : CallHistory::all()) {
    const std::uint64_t entries = history->entry_count.get();
    sums.calls +=
        (entries << 32) + history->entries[(entries - 1) % CallHistory::length].repeats.get();
    sums.polls += history->polls.get();
    sums.events += history->operations.get();
  }
  for (const std::unique_ptr<Context>& context : contexts_.each()) sums.events += context->moves();
  return sums;
}

void LocalMonitor::look() {
  const Clock::time_point now = Clock::now();
  const Totals before = std::exchange(totals_, totals());
  if (totals_.calls != before.calls) last_call_ = now;
  if (totals_.events != before.events || totals_.polls - before.polls < polls_of_a_loop) {
    polling_since_.reset();
  } else if (!polling_since_) {
    polling_since_ = last_look_;
  }
  last_look_ = now;
  idle_logs_ = logs_.look_for_idle(worth_a_survey / period);
  if (idle_logs_.size() > most_open_logs) idle_logs_.resize(most_open_logs);

  unease_ = std::accumulate(idle_logs_.begin(), idle_logs_.end(), std::uint64_t{0});
  const auto note = [&](Clock::time_point since) {
    if (now - since >= worth_a_survey) unease_ += since.time_since_epoch().count() | 1;
  };
  if (polling_since_) note(*polling_since_);
  for (CallHistory* const history : CallHistory::all()) {
    const std::lock_guard lock{history->mutex};
    const std::optional<LongWait>& wait = history->long_wait;
    // An I/O thread that waits on no communicator only waits for work.
    if (!wait || (history->is_io_thread.get() && wait->awaited.log == 0)) continue;
    note(start_of(*wait));
  }
}

RankState LocalMonitor::answer(const Question& question) {
  RankState state{.rank = self_,
                  .pid = ::getpid(),
                  .host = host_name(),
                  .program = program_invocation_short_name,
                  .unchanged_seconds = seconds_since(last_call_),
                  .polling_seconds = polling_since_ ? seconds_since(*polling_since_) : 0,
                  .is_uneasy = unease_ != 0,
                  .is_leaving = is_leaving_,
                  .open_logs = idle_logs_};
  if (const auto resumed = Clock::last_resumption()) {
    state.resumed_seconds = seconds_since(*resumed);
  }
  const CallHistory* busiest = nullptr;
  for (const CallHistory* const history : CallHistory::all()) {
    state.bytes += history->bytes.get();
    if (history->is_io_thread.get()) continue;
    state.waited_seconds += static_cast<double>(history->waited.get()) / 1e9;
    const auto precedence = [](const CallHistory* one) {
      return std::pair{one->current.get() != nullptr, one->entry_count.get()};
    };
    if (busiest == nullptr || precedence(history) > precedence(busiest)) busiest = history;
  }
  if (busiest != nullptr) {
    state.calls = calls_in(*busiest);
    state.is_inside = busiest->current.get() != nullptr;
  }
  add_waits(state);
  state.logs = logs_.answer(question);
  return state;
}

void LocalMonitor::add_waits(RankState& state) {
  bool is_quiet = true;
  int waiting_io_threads = 0;
  for (CallHistory* const history : CallHistory::all()) {
    const std::optional<LongWait> wait = long_wait_in(*history);
    if (!wait) continue;
    const auto& [what, log, waits_for, has_limit] = wait->awaited;
    if (log != 0) state.open_logs.push_back(log);
    is_quiet &= wait->is_quiet;
    if (history->is_io_thread.get()) {
      ++waiting_io_threads;
      continue;
    }
    state.waits.push_back({.call = {call_name(wait->call), describe_site(wait->address)},
                           .what = what,
                           .seconds = seconds_since(start_of(*wait)),
                           .id = wait->began.time_since_epoch().count(),
                           .reports = wait->reports,
                           .is_on_anyone = !waits_for,
                           .waits_for = waits_for.value_or(std::vector<int>{})});
    state.can_raise_credit |= wait->can_raise_credit.value_or(false);
    state.moves += wait->moves;
    state.packets = merged(wait->packets);
  }
  // Any other I/O thread is at work, and storage may take as long as it likes.
  state.is_quiet = !state.waits.empty() && is_quiet && waiting_io_threads == io_threads_;
  state.is_helpless = state.is_quiet && !has_other_threads_at_large(state.waits.size());
}

bool LocalMonitor::has_other_threads_at_large(std::size_t waiting) {
  if (!are_calls_concurrent_ || is_leaving_) return false;
  const std::set<int> threads = list_threads();
  const auto is_programs = [&](int thread) {
    return !library_threads_.contains(thread) && !is_weft_thread(thread);
  };
  return std::cmp_not_equal(std::ranges::count_if(threads, is_programs), waiting);
}

}  // namespace weft::impl::watchdog

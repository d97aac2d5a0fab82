#include "watch/witness.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "watch/site.hpp"

namespace weft::impl::watch {
namespace {

using namespace std::chrono_literals;

constexpr auto worth_a_survey = 1s;
// In one period. A program that computes between its tests makes fewer.
constexpr std::uint64_t polls_of_a_loop = 50;
constexpr std::uint64_t reports_between_probes = 32;
constexpr Envelope of_no_message{.tag = Envelope::open_tag - 1};
constexpr std::size_t most_open_ledgers = 8;
// A thread that is in a user's code inside a call never reports a wait.
constexpr auto time_to_park = 2s;

Clock::time_point start_of(const LongWait& wait) { return Clock::time_point{wait.began_running}; }

double seconds_since(Clock::time_point then) {
  return std::chrono::duration<double>{Clock::now() - then}.count();
}

std::optional<LongWait> long_wait_in(Journal& journal) {
  const std::lock_guard lock{journal.mutex};
  return journal.long_wait;
}

std::vector<PastCall> calls_in(const Journal& journal) {
  std::vector<PastCall> calls;
  const std::uint64_t count = journal.entry_count.get();
  for (std::uint64_t index = count - std::min(count, Journal::length); index < count; ++index) {
    const Journal::Entry& entry = journal.entries[index % Journal::length];
    calls.push_back(
        {call_name(entry.name.get()), describe_site(entry.address.get()), entry.repeats.get()});
  }
  return calls;
}

/// One for each peer, in order.
std::vector<PacketCount> merged(const std::vector<PacketCount>& counts) {
  std::map<int, PacketCount> by_peer;
  for (const auto& [peer, sent, received] : counts) {
    PacketCount& sum = by_peer[peer];
    sum = {peer, sum.sent + sent, sum.received + received};
  }
  std::vector<PacketCount> sums;
  sums.reserve(by_peer.size());
  for (const auto& [peer, sum] : by_peer) sums.push_back(sum);
  return sums;
}

/// As `list_threads` has it. In a PID namespace with its parent's /proc, `gettid` gives another.
int own_thread() {
  std::error_code failure;
  const std::filesystem::path task = std::filesystem::read_symlink("/proc/thread-self", failure);
  return parse_integer<int>(task.filename().string()).value_or(::gettid());
}

bool is_weft_thread(int thread) {
  std::string name;
  std::getline(std::ifstream{fmt::format("/proc/self/task/{}/comm", thread)}, name);
  return name.starts_with("weft-engine-") || name == "weft-watch";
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

void Witness::take_other_threads_as_own() {
  library_threads_ = list_threads();
  library_threads_.erase(own_thread());
}

void Witness::set_verdict(const Error& verdict) {
  if (has_verdict_) return;
  verdict_ = std::make_exception_ptr(verdict);
  has_verdict_ = true;
  contexts_.doorbell().ring_in_order();
}

void Witness::raise_verdict() {
  for (const std::unique_ptr<Context>& context : contexts_.each()) {
    const auto entered = context->enter();
    context->halt(verdict_);
  }
  std::rethrow_exception(verdict_);
}

void Witness::park_other_threads() {
  const auto is_in_call = [own = &Journal::own()](const Journal* journal) {
    return journal != own && journal->current.get() != nullptr;
  };
  parker_ = &Journal::own();
  const Clock::time_point deadline = Clock::now() + time_to_park;
  while (std::ranges::any_of(Journal::all(), is_in_call) && Clock::now() < deadline) {
    poll_until({}, Clock::now() + 1ms);
  }
}

void Witness::park() {
  Journal::own().current.set(nullptr);
  on_wait_over();
  while (true) ::pause();
}

void Witness::on_long_wait(std::chrono::steady_clock::time_point began, Describe describe) {
  raise_any_verdict();
  Journal& journal = Journal::own();
  if (const Journal* const parker = parker_; parker != nullptr && parker != &journal) park();
  const CallSite* const call = journal.current.get();
  LongWait wait{.began = began, .awaited = describe()};
  if (call != nullptr) std::tie(wait.call, wait.address) = std::pair{call->name, call->address};
  if (is_leaving_) wait.awaited.helpers.emplace();

  const std::optional<LongWait>& previous = journal.long_wait;  // only this thread writes it
  wait.reports = previous ? previous->reports + 1 : 1;
  wait.began_running =
      previous ? previous->began_running : (Clock::now() - long_enough).time_since_epoch();
  add_contexts(wait);
  if (is_credit_wanted_.exchange(false)) {
    for (const std::unique_ptr<Context>& context : contexts_.each()) {
      const auto entered = context->enter();
      context->messenger().raise_credit(credit_reserve_);
    }
    wait.is_quiet = false;
  } else if (previous && previous->moves == wait.moves) {
    wait.can_raise_credit =
        previous->can_raise_credit ? *previous->can_raise_credit : can_raise_credit();
  }

  const std::lock_guard lock{journal.mutex};
  journal.long_wait = std::move(wait);
}

bool Witness::can_raise_credit() {
  return !settings().is_credit_fixed &&
         std::ranges::any_of(contexts_.each(), [&](const std::unique_ptr<Context>& context) {
           const auto entered = context->enter();
           return context->messenger().can_raise_credit(credit_reserve_);
         });
}

void Witness::add_contexts(LongWait& wait) {
  Callbacks& callbacks = contexts_.callbacks();
  wait.is_quiet = !callbacks.is_engine_busy();
  for (const std::unique_ptr<Context>& context : contexts_.each()) {
    const auto entered = context->enter();
    // A message that a provider holds unmatched counts as on its way until a probe fetches it.
    if (wait.reports % reports_between_probes == 1) context->messenger().peek(of_no_message);
    wait.is_quiet &= context->is_quiet();
    wait.moves += context->moves();
    if (const Card* const card = context->card()) {
      const Card::Activity activity = card->activity();
      wait.is_quiet &= activity.is_quiet;
      wait.moves += activity.ended;
    }
    context->messenger().transport().count_packets(wait.packets);
    // Any peer could set off a callback that does what is awaited.
    if (callbacks.are_in_use() || context->has_services()) wait.awaited.helpers.reset();
  }
  wait.is_quiet &= !callbacks.is_engine_busy();
}

void Witness::on_wait_over() noexcept {
  Journal& journal = Journal::own();
  const std::lock_guard lock{journal.mutex};
  journal.long_wait.reset();
}

Witness::Totals Witness::totals() const {
  Totals sums;
  for (const Journal* const journal : Journal::all()) {
    const std::uint64_t entries = journal->entry_count.get();
    sums.calls += (entries << 32) + journal->entries[(entries - 1) % Journal::length].repeats.get();
    sums.polls += journal->polls.get();
    sums.events += journal->deeds.get();
  }
  for (const std::unique_ptr<Context>& context : contexts_.each()) sums.events += context->moves();
  return sums;
}

bool Witness::look() {
  const Clock::time_point now = Clock::now();
  const Totals before = std::exchange(totals_, totals());
  if (totals_.calls != before.calls) last_call_ = now;
  if (totals_.events != before.events || totals_.polls - before.polls < polls_of_a_loop) {
    polling_since_.reset();
  } else if (!polling_since_) {
    polling_since_ = last_look_;
  }
  last_look_ = now;
  idle_ledgers_ = ledgers_.look_for_idle(worth_a_survey / period);
  if (idle_ledgers_.size() > most_open_ledgers) idle_ledgers_.resize(most_open_ledgers);

  is_uneasy_ =
      !idle_ledgers_.empty() || (polling_since_ && now - *polling_since_ >= worth_a_survey);
  for (Journal* const journal : Journal::all()) {
    const std::lock_guard lock{journal->mutex};
    is_uneasy_ |= journal->long_wait && now - start_of(*journal->long_wait) >= worth_a_survey;
  }
  return is_uneasy_;
}

Statement Witness::answer(const Question& question) {
  Statement statement{.rank = self_,
                      .pid = ::getpid(),
                      .host = host_name(),
                      .program = program_invocation_short_name,
                      .unchanged_seconds = seconds_since(last_call_),
                      .polling_seconds = polling_since_ ? seconds_since(*polling_since_) : 0,
                      .is_uneasy = is_uneasy_,
                      .is_leaving = is_leaving_,
                      .open_ledgers = idle_ledgers_};
  if (const auto resumed = Clock::last_resumption()) {
    statement.resumed_seconds = seconds_since(*resumed);
  }
  const Journal* busiest = nullptr;
  for (const Journal* const journal : Journal::all()) {
    statement.bytes += journal->bytes.get();
    statement.waited_seconds += static_cast<double>(journal->waited.get()) / 1e9;
    const auto standing = [](const Journal* one) {
      return std::pair{one->current.get() != nullptr, one->entry_count.get()};
    };
    if (busiest == nullptr || standing(journal) > standing(busiest)) busiest = journal;
  }
  if (busiest != nullptr) {
    statement.calls = calls_in(*busiest);
    statement.is_inside = busiest->current.get() != nullptr;
  }
  add_waits(statement);
  statement.ledgers = ledgers_.answer(question);
  return statement;
}

void Witness::add_waits(Statement& statement) {
  bool is_quiet = true;
  for (Journal* const journal : Journal::all()) {
    const std::optional<LongWait> wait = long_wait_in(*journal);
    if (!wait) continue;
    const auto& [what, ledger, helpers] = wait->awaited;
    statement.waits.push_back({.call = {call_name(wait->call), describe_site(wait->address)},
                               .what = what,
                               .seconds = seconds_since(start_of(*wait)),
                               .id = wait->began.time_since_epoch().count(),
                               .reports = wait->reports,
                               .is_on_anyone = !helpers,
                               .helpers = helpers.value_or(std::vector<int>{})});
    if (ledger != 0) statement.open_ledgers.push_back(ledger);
    is_quiet &= wait->is_quiet;
    statement.can_raise_credit |= wait->can_raise_credit.value_or(false);
    statement.moves += wait->moves;
    statement.packets = merged(wait->packets);
  }
  statement.is_quiet = !statement.waits.empty() && is_quiet;
  statement.is_helpless = statement.is_quiet && !has_other_threads_at_large(statement.waits.size());
}

bool Witness::has_other_threads_at_large(std::size_t waiting) {
  if (!are_calls_concurrent_ || is_leaving_) return false;
  const std::set<int> threads = list_threads();
  const auto is_programs = [&](int thread) {
    return !library_threads_.contains(thread) && !is_weft_thread(thread);
  };
  return std::cmp_not_equal(std::ranges::count_if(threads, is_programs), waiting);
}

}  // namespace weft::impl::watch

#include "watchdog/watchdog.hpp"

#include <fmt/ranges.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <ctime>
#include <functional>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/own_thread.hpp"
#include "base/text.hpp"
#include "process/process_table.hpp"
#include "watchdog/sites.hpp"

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point never = Clock::time_point::max();
// So that surveys of a large job take only a small part of the coordinator's time.
constexpr int rest_per_round = 4;
constexpr auto between_alerts = 1s;
constexpr auto time_for_survey = 3s;
// What a leader keeps of its time, to send its answer up.
constexpr auto time_for_answer = 400ms;
constexpr auto time_to_be_heard = 5s;
constexpr auto time_for_ring = 5s;
// For an error handler that returns, or an exception that is caught.
constexpr auto time_for_handlers = 1s;
// The launcher should see the cause of a loss before what follows from it. And when it is ending
// the job itself, its ranks exit within this time and need no report.
constexpr auto time_for_launcher = 50ms;

/// The calling thread's CPU time.
Clock::duration time_worked() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1s + time.tv_nsec * 1ns;
}

/// For an error's message.
std::string in_one_line(const Report& report) {
  std::vector<std::string> lines;
  lines.reserve(report.lines.size());
  for (const std::string& line : report.lines) {
    lines.push_back(fmt::format("{}", fmt::join(split(line, " "), " ")));
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

}  // namespace

Watchdog::Watchdog(Contexts& contexts, LocalMonitor& monitor, Launcher& launcher,
                   const std::string& device_address)
    : contexts_{contexts},
      launcher_{launcher},
      monitor_{monitor},
      out_of_band_{launcher, processes().name_of(launcher.self()).job, device_address},
      diagnosis_{launcher.size(), std::bind_front(&Watchdog::survey_job, this),
                 std::bind_front(&Watchdog::inquire, this)},
      alarm_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  if (!alarm_) fail_system("cannot make a descriptor for the watchdog");
}

void Watchdog::start() {
  detector_.join_ring();
  ring_due_ = Clock::now() + time_for_ring;
  thread_ = start_own_thread("to watch the job", [this] { run(); }, "weft-watch");
  contexts_.wait_policy().long_wait_hook = &monitor_;
}

void Watchdog::stop() {
  if (!thread_.joinable()) return;
  is_stopping_ = true;
  wake();
  thread_.join();
  // A neighbour's keep-alive connection may not have been accepted yet.
  while (std::optional<OutOfBand::Call> call = out_of_band_.take_call()) {
    if (call->query.kind == Query::Kind::keep_alive) serve(std::move(*call));
  }
  run_errands();
  detector_.leave_ring();
}

void Watchdog::resume() {
  is_stopping_ = false;
  detector_.expect_departures();
  start();
}

void Watchdog::spread_revocation(CommunicatorKey key) {
  add_errand([this, key] { detector_.spread_revocation(key); });
}

int Watchdog::listen_for_guests() {
  int port = 0;
  add_errand([&] { port = out_of_band_.listen_for_guests(); }).get();
  return port;
}

void Watchdog::add_guests(const std::vector<std::pair<Process, Address>>& guests) {
  add_errand([&] {
    for (const auto& [guest, address] : guests) out_of_band_.directory().add(guest, address);
  }).get();
}

void Watchdog::watch(const Group& ring) {
  add_errand([&] { detector_.watch(ring); }).get();
}

std::future<void> Watchdog::add_errand(std::function<void()> errand) {
  const std::lock_guard lock{errands_mutex_};
  std::future<void> done = errands_.emplace_back(std::move(errand)).get_future();
  wake();
  return done;
}

void Watchdog::run_errands() {
  std::unique_lock lock{errands_mutex_};
  std::vector due = std::exchange(errands_, {});
  lock.unlock();
  for (std::packaged_task<void()>& errand : due) errand();
}

bool Watchdog::set_idle(bool is_idle) {
  is_idle_ = is_idle;
  wake();
  is_known_idle_.wait(!is_idle);
  return is_in_ring_;
}

// A keep-alive connection that is not yet accepted would break with no word that this rank is idle.
void Watchdog::announce_idleness() {
  const bool is_idle = is_idle_;
  if (is_idle == is_known_idle_ || (detector_.awaits_previous() && Clock::now() < ring_due_))
    return;
  detector_.set_idle(is_idle);
  is_in_ring_ = detector_.has_neighbours();
  is_known_idle_ = is_idle;
  is_known_idle_.notify_all();
}

void Watchdog::begin_audit() {
  is_auditing_ = true;
  wake();
}

void Watchdog::collect_records(Collector::Round round) {
  collector_.request(round);
  wake();
  // Counted in steps, so that a suspension of any length costs one step.
  for (auto steps = Collector::time_limit / 1ms; steps > 0 && !collector_.is_released(round);
       --steps) {
    ::poll(nullptr, 0, 1);
  }
}

void Watchdog::wake() const { ::eventfd_write(alarm_.get(), 1); }

void Watchdog::run() {
  Clock::time_point next_look = Clock::now() + LocalMonitor::period;
  while (!is_stopping_ || end_of_job_ != never) {
    try {
      if (Clock::now() >= end_of_job_) end_job();
      wait_for_work(std::min({next_look, next_round_, end_of_job_, losses_due_}));
      const Clock::time_point now = Clock::now();
      run_errands();
      accept_news();
      accept_losses();
      if (std::optional<OutOfBand::Call> call = out_of_band_.take_call()) serve(std::move(*call));
      announce_idleness();
      collector_.advance(end_of_job_ == never);
      if (now >= next_look) {
        next_look = now + LocalMonitor::period;
        monitor_.look();
        if (needs_survey()) alert_coordinator();
        stand_in_for_coordinator();
      }
      if (end_of_job_ == never) diagnose();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Memory was short, or the launcher has gone. Neither is this thread's to report.
    }
  }
}

void Watchdog::wait_for_work(Clock::time_point until) {
  std::vector<pollfd> watched{{alarm_.get(), POLLIN, 0},
                              {is_launcher_gone_ ? -1 : launcher_.lifeline(), POLLRDHUP, 0}};
  for (const std::vector<int>& descriptors :
       {out_of_band_.descriptors(), detector_.descriptors()}) {
    for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  }
  poll_until(watched, until);
  eventfd_t count = 0;
  if (watched.front().revents != 0) ::eventfd_read(alarm_.get(), &count);
  // The program may have closed the descriptor, which says nothing of the launcher.
  is_launcher_gone_ |= watched[1].revents != 0;
  if ((watched[1].revents & POLLRDHUP) != 0) {
    last_words_ = fmt::format("rank {}: the launcher has gone", launcher_.self());
    end_of_job_ = std::min(end_of_job_, Clock::now() + time_for_handlers);
  }
}

void Watchdog::end_job() {
  launcher_.announce_abort(1);
  if (!last_words_.empty()) log_line("{}", last_words_);
  launcher_.abort(1);
}

void Watchdog::accept_news() {
  const std::size_t revocations = processes().count_revocations();
  for (FailureDetector::News& news : detector_.check()) {
    if (!news.is_departure && news.job == out_of_band_.job_key()) {
      losses_.push_back(std::move(news));
      continue;
    }
    for (const int rank : news.ranks) {
      const std::optional<Process> process = processes().find({news.job, rank});
      if (process && news.is_departure) processes().record_departure(*process);
      if (process && !news.is_departure)
        processes().record_loss({*process, "in another job, " + news.text});
    }
    contexts_.doorbell().ring_in_order();
  }
  if (processes().count_revocations() != revocations) contexts_.doorbell().ring_in_order();
}

void Watchdog::accept_losses() {
  const Clock::time_point now = Clock::now();
  if (losses_.empty()) return;
  losses_due_ = std::min(losses_due_, now + time_for_launcher);
  if (now < losses_due_) return;
  losses_due_ = never;
  const std::vector<FailureDetector::News> all = std::exchange(losses_, {});
  if (!launcher_.keeps_going()) {
    if (end_of_job_ != never) return;
    const auto is_first_and_own = [&](const FailureDetector::News& news) {
      return news.is_own && news.text == all.front().text;
    };
    if (std::ranges::any_of(all, is_first_and_own)) log_line("{}", all.front().text);
    accept_verdict({Errc::lost, all.front().text});
  }
  for (const FailureDetector::News& news : all) {
    for (const int rank : news.ranks) processes().record_loss({Process{rank}, news.text});
  }
  contexts_.doorbell().ring_in_order();
}

void Watchdog::serve(OutOfBand::Call call) {
  const Query& query = call.query;
  Answer answer;
  switch (query.kind) {
    case Query::Kind::alert:
      return alert_coordinator();
    case Query::Kind::verdict:
      return accept_verdict({query.code, query.text});
    case Query::Kind::keep_alive:
      return detector_.accept(query, std::move(call.connection));
    case Query::Kind::collect:
    case Query::Kind::profile:
    case Query::Kind::trace:
    case Query::Kind::release:
      return collector_.serve(call);
    case Query::Kind::state:
      answer.snapshot.summary.states = {
          respondent_.detail(monitor_.answer(query.question), query.question)};
      break;
    case Query::Kind::summary:
      answer.snapshot.summary = summarize(query.question);
      break;
    case Query::Kind::survey:
      answer.snapshot.summary =
          survey(query.question, query.end_node, call.deadline - time_for_answer);
      break;
    case Query::Kind::status:
      if (out_of_band_.self() == out_of_band_.coordinator()) {
        answer.snapshot = diagnosis_.snapshot({.wants_states = true});
      } else {
        Directory& directory = out_of_band_.directory();
        directory.connect(out_of_band_.coordinator(),
                          call.deadline);  // to find the address that works
        answer = {{}, directory.address_of(out_of_band_.coordinator()), out_of_band_.job_key()};
      }
      break;
    default:  // the other kinds come only on a keep-alive connection
      return;
  }
  call.connection.say(encode(answer), call.deadline);
}

Summary Watchdog::summarize(const Question& question) {
  if (question.round != 0) {
    surveyed_unease_ = monitor_.unease();
    unheard_since_ = Clock::now();
    survey_due_ = unheard_since_ + question.milliseconds_to_next * 1ms + between_alerts;
  }
  if (question.creditors.lists(launcher_.self())) monitor_.raise_credit();
  return respondent_.summarize(monitor_.answer(question), question);
}

Summary Watchdog::survey(const Question& question, int end_node, Clock::time_point deadline) {
  Summary summary = out_of_band_.gather(question, end_node, deadline);
  summary.add(summarize(question), question);
  return summary;
}

std::vector<RankState> Watchdog::inquire(std::span<const int> ranks, const Question& question) {
  std::vector others(ranks.begin(), ranks.end());
  const bool is_among = std::erase(others, int{launcher_.self()}) != 0;
  std::vector states = out_of_band_.inquire(others, question, Clock::now() + time_for_survey);
  if (is_among) states.push_back(respondent_.detail(monitor_.answer(question), question));
  return states;
}

Snapshot Watchdog::survey_job(const Question& question) {
  Snapshot found{launcher_.size(),
                 survey(question, launcher_.nodes().count_hosts(), Clock::now() + time_for_survey)};
  for (const Loss& loss : list_losses()) {
    if (processes().is_own(loss.process)) found.lost.push_back(loss.process);
  }
  std::ranges::sort(found.lost);
  found.departed = processes().list_departures();
  return found;
}

// Once the coordinator has seen a wait, it comes back at its own pace.
bool Watchdog::needs_survey() const {
  return monitor_.unease() != 0 &&
         (monitor_.unease() != surveyed_unease_ || Clock::now() >= survey_due_);
}

void Watchdog::alert_coordinator() {
  const Clock::time_point now = Clock::now();
  if (out_of_band_.self() == out_of_band_.coordinator()) {
    if (end_of_job_ == never) next_round_ = std::max(now, earliest_round_);
  } else if (now >= next_alert_) {
    next_alert_ = now + between_alerts;
    out_of_band_.tell(out_of_band_.superior(), {.kind = Query::Kind::alert});
  }
}

// A stopped coordinator takes no surveys. The next live rank then diagnoses its own waits.
void Watchdog::stand_in_for_coordinator() {
  if (!needs_survey()) unheard_since_ = Clock::now();
  if (Clock::now() - unheard_since_ < time_to_be_heard || end_of_job_ != never ||
      !out_of_band_.is_deputy()) {
    return;
  }
  const std::chrono::duration<double> silence = Clock::now() - unheard_since_;
  act_on(diagnosis_.judge_alone(monitor_.answer({}), out_of_band_.coordinator(), silence.count()));
}

void Watchdog::diagnose() {
  if (is_auditing_) {
    act_on(diagnosis_.audit());
    is_auditing_ = end_of_job_ != never;
    contexts_.doorbell().ring_in_order();
  } else if (Clock::now() >= next_round_) {
    next_round_ = never;
    const Clock::duration worked_before = time_worked();
    const Findings findings = diagnosis_.run_round();
    earliest_round_ =
        Clock::now() + std::max<Clock::duration>(diagnosis_.shortest_pause(),
                                                 rest_per_round * (time_worked() - worked_before));
    if (findings.pause) next_round_ = std::max(earliest_round_, Clock::now() + *findings.pause);
    act_on(findings);
  }
}

void Watchdog::act_on(Findings findings) {
  for (Report& report : findings.reports) {
    report.lines = with_source_lines(std::move(report.lines));
    log_lines(report.lines);
  }
  if (findings.verdict == Errc::none) return;
  collector_.collect_for(findings.verdict);
  next_round_ = never;
  // This is in case the verdict does not arrive.
  end_of_job_ = Clock::now() + (findings.raiser ? 2 * time_for_handlers : 0s);
  if (!findings.raiser) return;
  const std::string text = in_one_line(findings.reports.back());
  if (*findings.raiser == out_of_band_.self()) return accept_verdict({findings.verdict, text});
  out_of_band_.tell(Process{*findings.raiser},
                    {.kind = Query::Kind::verdict, .code = findings.verdict, .text = text});
}

void Watchdog::accept_verdict(const Error& verdict) {
  monitor_.set_verdict(verdict);
  end_of_job_ = std::min(end_of_job_, Clock::now() + time_for_handlers);
}

}  // namespace weft::impl::watchdog

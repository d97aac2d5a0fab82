#include "comm/dynamic/meeting.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/dynamic/guests.hpp"
#include "comm/gathering.hpp"
#include "comm/job_state.hpp"
#include "plan/select/job_policy.hpp"
#include "process/configuration_check.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {
namespace {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::vector<T> values_in(const std::string& bytes, std::size_t least) {
  if (bytes.size() % sizeof(T) != 0 || bytes.size() < least * sizeof(T)) {
    fail(Errc::port, "the other group's leader has sent something damaged");
  }
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
  return values;
}

/// What jobs must have in common to run plans together, as `name=value` words.
std::string configuration_for_guests() {
  constexpr std::array of_one_job{"WEFT_NODES", "WEFT_SOCKETS", "WEFT_KEEP_GOING",
                                  "WEFT_TRACE_EVENTS"};
  std::string words = fmt::format("wire={} WEFT_ALGORITHM={} WEFT_TUNING={}", wire_version,
                                  spell_forced(job_policy()), tuning_digest(job_policy()));
  for (const SettingRow& row : settings().rows()) {
    if (row.shared_value.empty() || std::ranges::count(of_one_job, std::string_view{row.name}) != 0)
      continue;
    words += fmt::format(" {}={}", row.name, row.shared_value);
  }
  return words;
}

void require_same_configuration(const Swap& swap) {
  const std::string own = configuration_for_guests();
  const std::string theirs = swap(own);
  const std::vector own_words = split(own, " ");
  const std::vector their_words = split(theirs, " ");
  const auto [here, there] = std::ranges::mismatch(own_words, their_words);
  if (here != own_words.end() && there != their_words.end()) {
    fail(Errc::setting, "this job has {} and the other has {:.100}, but they must agree", *here,
         *there);
  }
  if (settings().matching == Settings::Matching::provider ||
      settings().executor == Settings::Executor::triggered) {
    fail(Errc::unsupported,
         "jobs cannot meet under WEFT_MATCHING=provider or WEFT_EXECUTOR=triggered");
  }
}

class Meeting {
 public:
  Meeting(Communicator& local, Rank leader, const Swap& swap)
      : local_{local}, leader_{leader}, swap_{swap} {}

  CommunicatorPtr hold() {
    const std::vector<ProcessName> names =
        values_in<ProcessName>(by_leader([&] { return swap_names(); }), 3);
    const std::span remote_names = std::span{names}.subspan(2);
    const bool spans_jobs = processes().has_guests(local_.group()) ||
                            std::ranges::any_of(remote_names, [&](ProcessName name) {
                              return name.job != own_name().job;
                            });
    if (spans_jobs) introduce();
    Group remote = group_of(remote_names);
    if (spans_jobs) watch_over(remote);
    const AllocationTag tag{CommunicatorId{static_cast<std::uint32_t>(names[0].rank)},
                            Traffic::connection, static_cast<std::uint32_t>(names[1].rank)};
    return allocate_communicator(tag, local_.group(), std::move(remote));
  }

 private:
  [[nodiscard]] static ProcessName own_name() { return processes().name_of(job_state().self); }

  /// Every rank gets what the leader's work returns or throws.
  std::string by_leader(const std::function<std::string()>& work) {
    std::string text;
    Errc code = Errc::none;
    try {
      if (local_.rank() == leader_) text = work();
    } catch (const std::exception& error) {
      code = code_of(error, Errc::argument);
      text = current_cause();
    }
    std::array<std::uint64_t, 2> head{static_cast<std::uint64_t>(code), text.size()};
    broadcast(local_, View::of(head.data(), sizeof head), leader_);
    text.resize(head[1]);
    broadcast(local_, View::of(text.data(), text.size()), leader_);
    if (head[0] != 0) throw Error{static_cast<Errc>(head[0]), text};
    return text;
  }

  /// The lower leader's name and its number for this meeting, which name the meeting, and then the
  /// remote group. Each job counts from a random start.
  std::string swap_names() {
    static std::atomic<std::uint32_t> meetings = 0;
    const auto number = static_cast<std::uint32_t>(scramble(own_name().job) + meetings++);
    std::vector own{own_name(), ProcessName{0, number}};
    for (const Process member : local_.group().members())
      own.push_back(processes().name_of(member));
    std::vector theirs = values_in<ProcessName>(swap_(bytes_of(own)), 3);
    if (own[0] < theirs[0]) std::copy_n(own.begin(), 2, theirs.begin());
    return bytes_of(theirs);
  }

  [[nodiscard]] Group group_of(std::span<const ProcessName> names) const {
    std::vector<Process> members;
    for (const ProcessName& name : names) {
      const std::optional<Process> member = processes().find(name);
      if (!member) fail(Errc::group, "the remote group has a rank that it has not introduced");
      if (local_.group().contains(*member)) {
        fail(Errc::communicator, "{} is in both groups", processes().describe(*member));
      }
      members.push_back(*member);
    }
    return Group{std::move(members)};
  }

  /// Once this is over, each process of either group can be called by any other.
  void introduce() {
    dismiss_exited_guests();
    const bool is_one_node = by_leader([&] {
                               require_same_configuration(swap_);
                               const std::string own = name_of_only_node();
                               return std::string{swap_(own) == own && !own.empty() ? "1" : ""};
                             }) == "1";
    BusinessCard own;
    on_all([&] { own = own_business_card(is_one_node ? Reach::node : Reach::network); });
    const std::vector ours = gather_all(local_, std::vector{own});
    const std::string theirs = by_leader([&] { return swap_(bytes_of(ours)); });
    on_all([&] { admit_guests(values_in<BusinessCard>(theirs, 1)); });
  }

  /// Empty if the group is on several.
  [[nodiscard]] std::string name_of_only_node() const {
    const NodeName own = processes().node_of(job_state().self);
    const auto is_here = [&](Process member) { return processes().node_of(member) == own; };
    return std::ranges::all_of(local_.group().members(), is_here) ? bytes_of(std::vector{own}) : "";
  }

  /// A barrier of both groups, which fails for all if the work has failed for any.
  void on_all(const std::function<void()>& work) {
    std::exception_ptr failure;
    try {
      work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    const std::vector outcomes = gather_all(local_, std::vector{failure ? 1 : 0});
    const std::string own = std::ranges::count(outcomes, 1) != 0 ? "failed" : "";
    const std::string both = by_leader([&] { return swap_(own) + own; });
    if (failure) std::rethrow_exception(failure);
    if (!both.empty())
      fail(Errc::system, "another process of the two groups could not meet the rest");
  }

  void watch_over(const Group& remote) const {
    const Group& own = local_.group();
    const bool is_first = processes().name_of(own[Rank{0}]) < processes().name_of(remote[Rank{0}]);
    job_state().watchdog->watch(is_first ? own.united_with(remote) : remote.united_with(own));
  }

  Communicator& local_;
  Rank leader_;
  const Swap& swap_;
};

/// Persistent requests that are not active, and complete ones, wait for nobody.
bool has_requests_under_way(Communicator& communicator) {
  const auto entered = communicator.context().enter();
  return communicator.open_requests != 0 &&
         std::ranges::any_of(
             communicator.context().requests().list_taken(), [&](const Request* request) {
               return request->communicator == &communicator && !is_complete(*request);
             });
}

}  // namespace

CommunicatorPtr meet(Communicator& local, Rank leader, const Swap& swap) {
  if (local.is_inter()) fail(Errc::communicator, "the local communicator is an intercommunicator");
  return Meeting{local, leader, swap}.hold();
}

// A communicator that is revoked, or has lost a rank, disconnects without the barrier.
void disconnect(Communicator& communicator) try {
  communicator.context().wait_until(
      [&] {
        communicator.failure.require_none();
        return !has_requests_under_way(communicator);
      },
      [&] { return awaiting_members(communicator, "its requests to end"); });
  run_among_everyone(communicator, {.kind = Collective::barrier});
} catch (const Error& error) {
  if (error.code() != Errc::lost && error.code() != Errc::revoked) throw;
}

}  // namespace weft::impl

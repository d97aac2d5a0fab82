#include "runtime/job_records.hpp"

#include "base/settings.hpp"
#include "comm/job_state.hpp"
#include "runtime/job_trace.hpp"
#include "runtime/termination.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {
namespace {

using Round = watchdog::Collector::Round;

// Never destroyed, as the job's state is not.
watchdog::Records* the_records = nullptr;
JobTrace* the_trace = nullptr;

}  // namespace

void prepare_records(const Launcher& launcher) {
  if (watchdog::is_trace_wanted() || watchdog::is_profile_wanted()) {
    the_records = new watchdog::Records{launcher};
  }
}

void attach_records() {
  if (the_records != nullptr) job_state().watchdog->collector().attach(*the_records);
}

void begin_records() {
  if (the_records == nullptr) return;
  JobState& job = job_state();
  if (watchdog::is_trace_wanted()) the_trace = new JobTrace{*job.world};
  const bool shares_memory = job.node.members().size() > 1 && !settings().is_all_network();
  the_records->begin(
      {.is_oversubscribed =
           job.contexts.wait_policy().oversubscribed && !job.contexts.engine().is_exclusive(),
       .lacks_shared_heap = shares_memory && !job.has_shared_heap,
       .clock = the_trace != nullptr ? the_trace->read_job_clock() : ClockReading{}});
  delay_termination([] { job_state().watchdog->collect_records(Round::early); });
}

void end_records(bool have_all_come) {
  if (the_records == nullptr) return;
  the_records->end();
  if (the_trace != nullptr && have_all_come) the_trace->write(*the_records);
}

void hand_in_profile() {
  if (the_records == nullptr) return;
  if (watchdog::is_profile_wanted()) job_state().watchdog->collect_records(Round::last);
  stop_delaying_termination();
}

}  // namespace weft::impl

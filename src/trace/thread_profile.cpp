#include "trace/thread_profile.hpp"

#include <algorithm>
#include <new>

#include "trace/counters.hpp"

namespace weft::impl {
namespace {

// Two readings of the clock are about 1% of a call this long.
constexpr Instant longest_quick_call = 5'000;
constexpr std::uint64_t calls_before_sampling = 256;
// With the sample that makes a prime, so a loop's pattern does not line up with the samples.
constexpr std::int32_t skips_after_sample = 60;
constexpr std::size_t least_long_transfer = 32 << 10;
constexpr Instant wait_before_site_check = 200'000;
constexpr const char* other_calls = "other calls";

/// What a pair of readings measures with nothing between them.
Instant cost_of_timing() {
  static const Instant cost = [] {
    Instant least = longest_quick_call;
    for (int trial = 0; trial < 32; ++trial) {
      const Instant before = instant_now();
      least = std::min(least, instant_now() - before);
    }
    return least;
  }();
  return cost;
}

Instant time_to_come(const SiteRecord& site) {
  return Instant{site.skips.get()} * site.estimate.get();
}

/// Where all places are taken, the process that was awaited least gives way.
void add_blame(SiteRecord& site, int process, Instant time) {
  auto* place = std::ranges::find_if(site.awaited, [&](const SiteRecord::Awaited& awaited) {
    return awaited.time.get() != 0 && awaited.process.get() == process;
  });
  if (place != site.awaited.end()) return place->time.add(time);
  place =
      std::ranges::min_element(site.awaited, {}, [](const auto& one) { return one.time.get(); });
  if (place->time.get() > time) return;
  place->process.set(process);
  place->time.set(time);
}

}  // namespace

ThreadProfile* ThreadProfile::of(CallHistory& history) noexcept {
  if (history.profile.load(std::memory_order_relaxed) == nullptr) {
    history.profile = new (std::nothrow) ThreadProfile;
  }
  return history.profile.load(std::memory_order_relaxed);
}

SiteRecord& ThreadProfile::find(const CallSite& call, Activity activity) {
  std::size_t slot = slot_of(call);
  for (; sites_[slot].name.load(std::memory_order_relaxed) != nullptr;
       slot = (slot + 1) % capacity) {
    if (is_for(sites_[slot], call)) return sites_[slot];
  }
  const std::size_t used = used_.load(std::memory_order_relaxed);
  if (used >= capacity / 2 && call.address != nullptr) return find({call.name}, activity);
  if (used >= capacity * 3 / 4 && call.name != other_calls) {
    return find({other_calls}, Activity::mpi_call);
  }
  SiteRecord& site = sites_[slot];
  site.address = call.address;
  site.activity = activity;
  site.name.store(call.name, std::memory_order_relaxed);
  slots_[used] = static_cast<std::uint16_t>(slot);
  used_.store(used + 1, std::memory_order_release);
  return site;
}

void ThreadProfile::begin_sample(SiteRecord& site) {
  late_ = 0;
  is_sample_ = true;
  is_long_ = uses_storage_ = is_site_checked_ = false;
  began_.set(instant_now());
  timed_.set(&site);
}

// The site's calls are not all quick, so the next is timed too.
void ThreadProfile::begin_timing(SiteRecord& site) {
  site.time.add(-time_to_come(site));
  site.skips.set(0);
  begin_sample(site);
  is_sample_ = false;
}

void ThreadProfile::end_timing() {
  const Instant took = std::max<Instant>(instant_now() - began_.get() - cost_of_timing(), late_);
  SiteRecord& site = *timed_.get();
  settle_on(pending_process_.get());
  timed_.set(nullptr);
  if (is_long_ && !uses_storage_) tally(Total::long_transfer_time, took - late_);
  if (is_sample_ && took < longest_quick_call && site.calls.get() >= calls_before_sampling) {
    site.estimate.set(static_cast<std::int32_t>(took));
    site.skips.set(skips_after_sample);
  }
  site.time.add(took + time_to_come(site));
}

void ThreadProfile::note_work(std::size_t bytes) {
  is_sample_ = false;
  is_long_ |= bytes >= least_long_transfer;
}

void ThreadProfile::note_idle(Instant since, Instant now, const Holdup& holdup) {
  if (since != idle_since_) {
    idle_since_ = idle_until_ = since;
    holdup_ = holdup;
  }
  const Instant from = std::max({idle_until_, since + holdup_.grace.count(), began_.get()});
  if (now > from) {
    if (holdup_.process != pending_process_.get()) settle_on(pending_process_.get());
    pending_process_.set(holdup_.process);
    pending_time_.add(now - from);
    late_ += now - from;
  }
  idle_until_ = now;
  holdup_ = holdup;
}

void ThreadProfile::settle_on(int process) {
  const Instant time = pending_time_.get();
  if (time == 0) return;
  pending_time_.set(0);
  timed_.get()->late.add(time);
  add_blame(*timed_.get(), process, time);
}

const void* ThreadProfile::take_site_to_check() {
  if (late_ < wait_before_site_check || std::exchange(is_site_checked_, true)) return nullptr;
  return timed_.get()->address;
}

void ThreadProfile::relocate(const void* address) {
  SiteRecord& old = *timed_.get();
  SiteRecord& site = find({old.name.load(std::memory_order_relaxed), address}, old.activity);
  old.calls.set(old.calls.get() - 1);
  site.calls.add(1);
  site.is_collective.set(old.is_collective.get());
  timed_.set(&site);
}

void ThreadProfile::read(std::vector<SiteReading>& readings) const {
  for (const std::uint16_t slot : std::span{slots_}.first(used_.load(std::memory_order_acquire))) {
    const SiteRecord& site = sites_[slot];
    SiteReading reading{.site = {site.name.load(std::memory_order_relaxed), site.address},
                        .activity = site.activity,
                        .is_collective = site.is_collective.get(),
                        .calls = site.calls.get(),
                        .bytes = site.bytes.get(),
                        .time = site.time.get() - time_to_come(site),
                        .late = site.late.get()};
    for (const auto& [process, time] : site.awaited) {
      if (time.get() != 0) reading.blames.push_back({process.get(), time.get()});
    }
    if (timed_.get() == &site) {
      reading.time += instant_now() - began_.get();
      const Blame pending{pending_process_.get(), pending_time_.get()};
      reading.late += pending.time;
      if (pending.time != 0) reading.blames.push_back(pending);
    }
    reading.time = std::max(reading.time, reading.late);  // the thread may have moved on meanwhile
    readings.push_back(std::move(reading));
  }
}

std::vector<SiteReading> read_sites() {
  std::vector<SiteReading> readings;
  for (const CallHistory* const history : CallHistory::all()) {
    if (const ThreadProfile* const profile = history->profile) profile->read(readings);
  }
  return readings;
}

}  // namespace weft::impl

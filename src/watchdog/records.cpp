#include "watchdog/records.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "trace/profile/formats.hpp"
#include "trace/thread_profile.hpp"
#include "watchdog/sites.hpp"

namespace weft::impl::watchdog {
namespace {

/// A site of this rank, for which each of its threads has a reading.
struct OwnSite {
  void add(const SiteReading& reading) {
    site.role = role_of(reading.site.name);
    site.is_collective |= reading.is_collective;
    site.calls += reading.calls;
    site.bytes += reading.bytes;
    site.time += reading.time;
    site.late += reading.late;
    for (const Blame& blame : reading.blames) waited_for[blame.process] += blame.time;
  }

  profile::Site site{.ranks = 1};
  std::map<int, Instant> waited_for;
};

std::vector<profile::Site> own_sites(int self, int job_size) {
  std::map<std::pair<std::string, std::string>, OwnSite> by_name;
  for (const SiteReading& reading : read_sites()) {
    if (reading.calls == 0 && reading.bytes == 0) continue;
    const char* const prefix = reading.activity == Activity::cxx_call ? "weft::" : "";
    by_name[{prefix + std::string{reading.site.name}, describe_site(reading.site.address)}].add(
        reading);
  }
  std::vector<profile::Site> sites;
  for (auto& [name, own] : by_name) {
    profile::Site& site = sites.emplace_back(std::move(own.site));
    std::tie(site.call, site.place) = name;
    site.callers = {{self, self}};
    // In a file's call the others may be waiting for this rank's reads and writes.
    const Instant excused = site.role == CallRole::file ? site.time : site.late;
    site.suspects.push_back({.rank = self, .waited = excused});
    for (const auto& [process, time] : own.waited_for) {
      if (process < 0) site.unnamed_wait = time;
      // A process of another job has no rank here.
      if (process >= 0 && process < job_size) site.suspects.push_back({process, time});
    }
  }
  return sites;
}

/// From what `describe_site` gives to functions and lines.
void spell_places(const std::vector<std::string*>& places) {
  constexpr std::string_view mark = "from ";
  std::vector<std::string> lines;
  lines.reserve(places.size());
  for (const std::string* const place : places) lines.push_back(std::string{mark} + *place);
  lines = with_source_lines(std::move(lines));
  for (std::size_t index = 0; index < places.size(); ++index) {
    *places[index] = lines[index].substr(mark.size());
  }
}

std::string in_form_for(const std::string& path, const profile::Findings& findings) {
  if (path.ends_with(".json")) return as_json(findings);
  return path.ends_with(".html") || path.ends_with(".htm") ? as_html(findings) : as_text(findings);
}

bool are_one_file(const OutputFile& one, const OutputFile& other) {
  std::error_code error;
  const auto path = std::filesystem::weakly_canonical(one.path(), error);
  return !error && path == std::filesystem::weakly_canonical(other.path(), error);
}

}  // namespace

bool is_trace_wanted() { return settings().trace != "none"; }
bool is_profile_wanted() { return settings().profile != "none"; }

Records::Records(const Launcher& launcher) : launcher_{launcher} {
  if (is_trace_wanted()) prepare_recorder(settings().trace_events);
  if (launcher.self() != 0) return;
  if (is_trace_wanted()) trace_file_ = open_trace_file(settings().trace);
  if (is_profile_wanted() && settings().profile != "stderr") {
    profile_file_.emplace(OutputFile::Kind{"WEFT_PROFILE", "profile", profile::marks},
                          settings().profile);
  }
  if (trace_file_ && profile_file_ && are_one_file(*trace_file_, *profile_file_)) {
    fail(Errc::setting, "WEFT_PROFILE and WEFT_TRACE both name '{}'", settings().profile);
  }
}

void Records::begin(const Circumstances& circumstances) {
  const std::lock_guard lock{mutex_};
  circumstances_ = circumstances;
  began_ = instant_now();
  if (is_profile_wanted()) profiling_.emplace();
  if (is_trace_wanted()) set_recording(true);
  is_running_ = true;
}

void Records::end() {
  const std::lock_guard lock{mutex_};
  is_running_ = false;
  set_recording(false);
  if (profiling_) final_profile_ = read_profile();
  profiling_.reset();
}

profile::Summary Records::own_profile() const {
  const std::lock_guard lock{mutex_};
  return final_profile_ ? *final_profile_ : profiling_ ? read_profile() : profile::Summary{};
}

profile::Summary Records::read_profile() const {
  profile::Summary own{.is_oversubscribed = circumstances_.is_oversubscribed,
                       .lacks_shared_heap = circumstances_.lacks_shared_heap,
                       .counters = read_counters(),
                       .sites = own_sites(launcher_.self(), launcher_.size())};
  profile::Band& band =
      own.bands.emplace_back(profile::Summary::band_of(launcher_.self(), launcher_.size()));
  band.ranks = 1;
  band.run = own.longest_run = instant_now() - began_;
  for (const profile::Site& site : own.sites) {
    band.in_calls += site.time;
    if (site.role != CallRole::file) band.late += site.late;
  }
  own.compact();
  return own;
}

void Records::write_profile(profile::Summary whole, const std::string& ended_by) {
  std::vector<std::string*> places;
  places.reserve(whole.sites.size());
  for (profile::Site& site : whole.sites) places.push_back(&site.place);
  spell_places(places);
  whole.compact();  // a compiler may make several calls of one line
  const profile::Findings findings{std::move(whole), launcher_.size(), ended_by};
  if (!profile_file_) {
    write_all(STDERR_FILENO, as_text(findings));
    return;
  }
  profile_file_->append(in_form_for(profile_file_->path(), findings));
  profile_file_->close();
}

RankTrace Records::own_trace() const {
  std::unique_lock lock{mutex_};
  RankTrace own{
      launcher_.self(), launcher_.size(), host_name(), {circumstances_.clock}, read_recording()};
  lock.unlock();
  std::vector<std::string*> places;
  for (const Event& event : own.recording.events) {
    if (event.begin.load(std::memory_order_acquire) == 0) continue;
    const auto [site, is_new] = own.sites.try_emplace(event.subject.site);
    if (is_new) places.push_back(&(site->second = describe_site(site->first)));
  }
  spell_places(places);
  return own;
}

// One rank after another and piece by piece, so that rank 0 needs no more memory than the others.
void Records::write_trace(const RankTrace& own, const Fetch& fetch) {
  const std::lock_guard lock{trace_mutex_};
  if (!trace_file_) return;
  OutputFile& file = *trace_file_;
  const Take take = [&](std::string_view text) { file.append(text); };
  take(trace_opening());
  write_rank_trace(own, take);
  std::uint64_t dropped = own.recording.dropped;
  int missing = 0;
  for (int rank = 1; rank < launcher_.size(); ++rank) {
    const std::optional<std::uint64_t> dropped_there = fetch(rank, take);
    dropped += dropped_there.value_or(0);
    missing += dropped_there ? 0 : 1;
  }
  take(trace_closing(launcher_.size(), dropped));
  if (!file.close()) return;
  if (missing != 0)
    log_line("the trace lacks events of {} of the ranks, which did not answer in time", missing);
  if (dropped != 0) {
    log_line("the trace lacks {} events, since a rank keeps its first {}; see WEFT_TRACE_EVENTS",
             dropped, settings().trace_events);
  }
}

}  // namespace weft::impl::watchdog

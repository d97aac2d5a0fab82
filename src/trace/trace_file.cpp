#include "trace/trace_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/version.hpp"

namespace weft::impl {
namespace {

/// Every trace starts with this.
constexpr std::string_view trace_mark = R"({"traceEvents":[{"name":"weft_version")";

/// Names of hosts and threads may be any bytes.
std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

double in_microseconds(Instant time) { return static_cast<double>(time) / 1000; }

std::string_view category_of(Activity activity) {
  constexpr std::array names{"call", "call", "engine", "step", "fragment", "in flight"};
  return names.at(static_cast<std::size_t>(activity));
}

// A million events would take seconds as JSON objects, so only their text goes through the library.
class RankWriter {
 public:
  RankWriter(const RankTrace& trace, const std::function<void(std::string_view)>& take)
      : trace_{trace}, take_{take}, process_{trace.rank + 1} {}  // viewers set process 0 apart

  void write() {
    write_names();
    for (const auto& [address, site] : trace_.sites) {
      if (!site.empty()) sites_[address] = json_string(site);
    }
    for (Event& event : trace_.recording.events) write_event(event);
    if (trace_.recording.dropped != 0) write_gap();
    if (!piece_.empty()) take_(piece_);
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args... args) {
    const std::string members = fmt::format(format, std::move(args)...);
    const std::string line = fmt::format(",\n{{\"pid\":{},{}}}", process_, members);
    if (piece_.size() + line.size() > longest_trace_piece) take_(std::exchange(piece_, {}));
    piece_ += line;
  }

  /// Viewers need numbers that no other thread or process has, which the hosts' own are not.
  [[nodiscard]] std::int64_t thread_in_job(int thread) const {
    return std::int64_t{thread} * trace_.ranks + process_;
  }

  void write_names() {
    const Instant error = std::max(trace_.clock.first.error, trace_.clock.last.error);
    add(R"("ph":"M","name":"process_name","args":{{"name":{},"clock_error_us":{:.3f}}})",
        json_string(fmt::format("rank {} on {}", trace_.rank, trace_.host)),
        in_microseconds(error));
    add(R"("ph":"M","name":"process_sort_index","args":{{"sort_index":{}}})", trace_.rank);
    for (const auto& [id, name] : trace_.recording.threads) {
      add(R"("tid":{},"ph":"M","name":"thread_name","args":{{"name":{}}})", thread_in_job(id),
          json_string(name));
    }
  }

  void write_event(Event& event) {
    const Instant local_begin = event.begin.load(std::memory_order_acquire);
    if (local_begin == 0) return;
    const Instant local_end = event.end.load(std::memory_order_relaxed);
    const Instant begin = trace_.clock.at(local_begin);
    const Instant end =
        std::max(begin, trace_.clock.at(local_end != 0 ? local_end : trace_.recording.end));
    const std::string head =
        fmt::format(R"("tid":{},"cat":"{}","name":{})", thread_in_job(event.thread),
                    category_of(event.subject.activity), name_of(event));
    if (event.subject.activity < Activity::fragment) {
      return add(R"({},"ph":"X","ts":{:.3f},"dur":{:.3f},"args":{{{}}})", head,
                 in_microseconds(begin), in_microseconds(end - begin), arguments_of(event));
    }
    const auto id = &event - trace_.recording.events.data();
    add(R"({},"ph":"b","id2":{{"local":"{:#x}"}},"ts":{:.3f},"args":{{{}}})", head, id,
        in_microseconds(begin), arguments_of(event));
    add(R"({},"ph":"e","id2":{{"local":"{:#x}"}},"ts":{:.3f})", head, id, in_microseconds(end));
  }

  /// A bar over all the time of which nothing is known.
  void write_gap() {
    const Recording& recording = trace_.recording;
    const Instant begin = recording.first_drop != 0 ? recording.first_drop : recording.end;
    constexpr std::string_view head = R"("cat":"dropped","name":"dropped","id2":{"local":"gap"})";
    add(R"({},"ph":"b","ts":{:.3f},"args":{{"events":{}}})", head,
        in_microseconds(trace_.clock.at(begin)), recording.dropped);
    add(R"({},"ph":"e","ts":{:.3f})", head, in_microseconds(trace_.clock.at(recording.end)));
  }

  const std::string& name_of(const Event& event) {
    const Subject& subject = event.subject;
    const bool is_cxx = subject.activity == Activity::cxx_call;
    std::string& name = names_.at(is_cxx ? 1 : 0)[subject.name];
    if (name.empty()) name = json_string(fmt::format("{}{}", is_cxx ? "weft::" : "", subject.name));
    return name;
  }

  std::string arguments_of(Event& event) {
    std::string text;
    const auto note = [&](std::string_view key, std::int64_t value) {
      if (value < 0) return;
      fmt::format_to(std::back_inserter(text), "{}\"{}\":{}", text.empty() ? "" : ",", key, value);
    };
    note("fragment", event.subject.fragment);
    note("peer", std::atomic_ref{event.subject.peer}.load(std::memory_order_relaxed));
    note("bytes", std::atomic_ref{event.subject.bytes}.load(std::memory_order_relaxed));
    if (const std::uint32_t calls = event.repeats; calls > 1) note("calls", calls);
    if (const auto site = sites_.find(event.subject.site); site != sites_.end()) {
      fmt::format_to(std::back_inserter(text), "{}\"site\":{}", text.empty() ? "" : ",",
                     site->second);
    }
    return text;
  }

  const RankTrace& trace_;
  const std::function<void(std::string_view)>& take_;
  int process_;
  std::string piece_;
  std::array<std::unordered_map<std::string_view, std::string>, 2> names_;
  std::unordered_map<const void*, std::string> sites_;
};

}  // namespace

Instant JobClock::at(Instant local) const {
  const Instant since = local - first.local;
  const Instant span = last.local - first.local;
  if (span <= 0) return first.job + since;
  const double drift = static_cast<double>(last.job - first.job - span) / static_cast<double>(span);
  return first.job + since + static_cast<Instant>(drift * static_cast<double>(since));
}

// This first event also gives every later one something to put its comma after.
std::string trace_opening() {
  return fmt::format(R"({},"pid":1,"ph":"M","args":{{"version":{}}}}})", trace_mark,
                     json_string(version));
}

void write_rank_trace(const RankTrace& trace, const std::function<void(std::string_view)>& take) {
  RankWriter{trace, take}.write();
}

std::string trace_closing(int ranks, std::uint64_t dropped) {
  return fmt::format("\n],\"otherData\":{{\"ranks\":{},\"dropped_events\":{}}}}}\n", ranks,
                     dropped);
}

OutputFile open_trace_file(const std::string& path) {
  return {{"WEFT_TRACE", "trace", {&trace_mark, 1}}, path};
}

}  // namespace weft::impl

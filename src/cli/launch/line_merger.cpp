#include "cli/launch/line_merger.hpp"

#include <algorithm>
#include <utility>

namespace weft::cli {
namespace {

/// What stdio writes at a time to a pipe, wherever in a line that ends.
constexpr std::size_t stdio_block = 4096;

}  // namespace

void LineMerger::add_source(std::string label, Kind kind) {
  sources_.push_back({std::move(label), kind});
}

void LineMerger::append(std::size_t source, std::string_view bytes, Time now) {
  Source& from = sources_[source];
  if (const std::size_t last = bytes.rfind('\n'); last != std::string_view::npos) {
    from.whole = from.held.size() + last + 1;
    from.show_at = never;
  }
  from.held += bytes;
  const bool may_be_prompt =
      from.kind == Kind::prompting && !bytes.ends_with('\n') && bytes.size() % stdio_block != 0;
  if (may_be_prompt) from.show_at = std::min(from.show_at, now + prompt_delay);
  // A long line that is still flowing is worth waiting for; a progress bar is not.
  if (&from == open_ && bytes.size() >= stdio_block) break_at_ = never;
}

std::string LineMerger::take(Time now) {
  std::string out;
  if (open_ != nullptr) emit(*open_, open_->whole > 0 ? open_->whole : open_->held.size(), out);
  // All whole lines go first, so that none waits behind a line that is about to open.
  for (Source& source : sources_) {
    if (source.whole > 0 && !must_wait(source, now)) emit(source, source.whole, out);
  }
  for (Source& source : sources_) {
    const std::size_t count = ready_bytes(source, now);
    if (count > 0 && !must_wait(source, now)) emit(source, count, out);
  }
  return out;
}

Time LineMerger::deadline() const {
  if (break_at_ != never) return break_at_;
  Time first = never;
  for (const Source& source : sources_) first = std::min(first, source.show_at);
  return first;
}

std::size_t LineMerger::ready_bytes(const Source& source, Time now) {
  const bool all = source.closed || now >= source.show_at || source.held.size() >= most_held;
  return all ? source.held.size() : source.whole;
}

bool LineMerger::must_wait(const Source& source, Time now) {
  if (open_ == nullptr || open_ == &source || open_->closed) return false;
  break_at_ = source.kind == Kind::urgent ? now : std::min(break_at_, now + patience);
  return now < break_at_;
}

void LineMerger::emit(Source& source, std::size_t count, std::string& out) {
  for (std::string_view rest{source.held.data(), count}; !rest.empty();) {
    if (open_ != &source) {
      if (open_ != nullptr) out += '\n';
      out += source.label;
      break_at_ = never;
    }
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    out += line;
    rest.remove_prefix(line.size());
    open_ = line.ends_with('\n') ? nullptr : &source;
  }
  if (open_ == nullptr) break_at_ = never;
  source.held.erase(0, count);
  source.whole = 0;
  if (source.held.empty()) source.show_at = never;
}

}  // namespace weft::cli

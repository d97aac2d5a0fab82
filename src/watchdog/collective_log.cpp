#include "watchdog/collective_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/select/catalog.hpp"
#include "watchdog/report.hpp"

namespace weft::impl::watchdog {
namespace {

/// No signature's digest is even.
constexpr std::uint64_t digest_of_ending = 2;

/// Element types of the same kind and width compare equal, and a call without data has none.
Element compared_element(const Signature& signature) {
  if (signature.bytes == 0) return Element::none;
  if (signature.element == Element::signed_long) return Element::int64;
  if (signature.element == Element::unsigned_long) return Element::uint64;
  return signature.element == Element::byte ? Element::uint8 : signature.element;
}

std::string describe_call(const char* call, const Signature& signature) {
  if (signature.other != Signature::Other::none) return call_name(call);
  std::vector<std::string> arguments;
  if (signature.bytes != Signature::no_size) {
    arguments.push_back(fmt::format("{} byte{}", signature.bytes, signature.bytes == 1 ? "" : "s"));
  }
  if (signature.op != Signature::no_operator) arguments.emplace_back(name(signature.op));
  if (const Element element = compared_element(signature); element != Element::none) {
    arguments.back() += fmt::format(" of {}", name(element));
  }
  if (signature.algorithm != 0) {
    arguments.push_back(fmt::format("counts that call for the algorithm {}",
                                    algorithms_of(signature.kind)[signature.algorithm - 1].name));
  }
  if (signature.root != no_rank) arguments.push_back(fmt::format("root {}", int{signature.root}));
  if (arguments.empty()) return call_name(call);
  return fmt::format("{}({})", call_name(call), fmt::join(arguments, ", "));
}

// A rank can be 32 calls ahead of another in a bank. Past so many logs, memory matters more.
constexpr std::size_t long_logs = 1024;
constexpr std::size_t long_capacity = 64;
constexpr std::size_t short_capacity = 4;
constexpr std::size_t most_retired = 64;

}  // namespace

std::uint64_t CollectiveLog::digest_of(const Words& words) {
  auto signature = std::bit_cast<Signature>(words);
  signature.element = compared_element(signature);
  const auto compared = std::bit_cast<Words>(signature);
  return scramble(scramble(compared[0]) + compared[1]) | 1;
}

void CollectiveLog::begin_stretch(const Words& words, const CallSite& call, std::uint64_t number) {
  // A reader that sees any of these stores also sees the count from before them.
  constexpr auto release = std::memory_order_release;
  const std::uint64_t index = entry_count_.load(std::memory_order_relaxed);
  latest_ = &entries_[index & (entries_.size() - 1)];
  latest_->words[0].store(words[0], release);
  latest_->words[1].store(words[1], release);
  latest_->address.store(call.address, release);
  latest_->name.store(call.name, release);
  latest_->first.store(number, release);
  latest_->hash_before.store(hash_, release);
  entry_count_.store(index + 1, release);
  digest_ = digest_of(words);
}

void CollectiveLog::relocate(const CallSite& call, const void* site) {
  Entry& latest = entries_[(entry_count_.load() - 1) & (entries_.size() - 1)];
  if (CallSite{latest.name, latest.address} == call) latest.address = site;
}

void CollectiveLog::close(const CallSite& call) {
  const std::lock_guard lock{mutex_};
  if (!ending_) ending_ = call;
}

std::string CollectiveLog::name() const {
  const std::lock_guard lock{mutex_};
  if (!name_.empty()) return name_;
  return "the communicator of " + call_from(call_name(maker_.name), describe_site(maker_.address));
}

void CollectiveLog::rename(std::string name) {
  const std::lock_guard lock{mutex_};
  name_ = std::move(name);
}

std::vector<CollectiveLog::Read> CollectiveLog::read(CollectiveLogCopy& copy) const {
  std::vector<Read> reads;
  std::uint64_t last = count();
  // Newest first, up to the first entry that the writer may have overwritten.
  for (std::uint64_t index = entry_count_.load(); index-- > 0;) {
    const Entry& entry = entries_[index & (entries_.size() - 1)];
    const Words words{entry.words[0].load(), entry.words[1].load()};
    const Read read{words,
                    {entry.name.load(), entry.address.load()},
                    {entry.first.load(), last, digest_of(words), entry.hash_before.load()}};
    if (entry_count_.load() - index >= entries_.size()) break;
    if (read.stretch.first > last) continue;
    reads.insert(reads.begin(), read);
    last = read.stretch.first - 1;
  }
  if (reads.empty()) return reads;
  const Stretch& newest = reads.back().stretch;
  copy.count = newest.last;
  copy.hash = newest.hash_before + hash_of(newest.digest, newest.first, newest.last);
  return reads;
}

CollectiveLogCopy CollectiveLog::summary() const {
  CollectiveLogCopy copy{.key = key_};
  read(copy);
  return copy;
}

CollectiveLogCopy CollectiveLog::copy() const {
  // The ending is read first, so that no collective can have come after what is copied.
  std::unique_lock lock{mutex_};
  const std::optional<CallSite> ending = ending_;
  lock.unlock();
  CollectiveLogCopy copy{key_, name()};
  for (auto& [words, call, stretch] : read(copy)) {
    stretch.call = shows_arguments ? describe_call(call.name, std::bit_cast<Signature>(words))
                                   : call_name(call.name);
    stretch.site = describe_site(call.address);
    copy.stretches.push_back(std::move(stretch));
  }
  if (ending) {
    copy.stretches.push_back({copy.count + 1, copy.count + 1, digest_of_ending, copy.hash,
                              call_name(ending->name), describe_site(ending->address)});
  }
  return copy;
}

CollectiveLog& CollectiveLogs::open(LogKey key, const CallSite& maker, int size, bool is_first) {
  const std::lock_guard lock{mutex_};
  const std::size_t capacity = kept_.size() < long_logs ? long_capacity : short_capacity;
  Kept made{std::make_unique<CollectiveLog>(key, maker, capacity),
            static_cast<std::uint64_t>(is_first ? 1 - size : 1)};
  return *kept_.emplace(key, std::move(made)).first->second.log;
}

void CollectiveLogs::relocate(LogKey key, const CallSite& call, const void* site) {
  const std::lock_guard lock{mutex_};
  if (const auto kept = kept_.find(key); kept != kept_.end())
    kept->second.log->relocate(call, site);
}

void CollectiveLogs::retire(CollectiveLog& log) {
  log.close({"(freed the communicator)"});
  const std::lock_guard lock{mutex_};
  kept_.at(log.key()).is_retired = true;
  retired_.push_back(log.key());
  if (retired_.size() <= most_retired) return;
  forgotten_shares_ += share_of(kept_.at(retired_.front()));
  kept_.erase(retired_.front());
  retired_.pop_front();
}

std::uint64_t CollectiveLogs::share_of(const Kept& kept) {
  const CollectiveLogCopy summary = kept.log->summary();
  return summary.count != 0 ? kept.weight * scramble(summary.hash + summary.key) : 0;
}

std::uint64_t CollectiveLogs::close_all(const CollectiveLog& spared, const CallSite& call) {
  const std::lock_guard lock{mutex_};
  std::uint64_t shares = forgotten_shares_;
  for (const auto& [key, kept] : kept_) {
    if (kept.log.get() != &spared) kept.log->close(call);
    shares += share_of(kept);
  }
  return shares;
}

std::vector<CollectiveLogCopy> CollectiveLogs::answer(const Question& question) const {
  const std::lock_guard lock{mutex_};
  std::vector<CollectiveLogCopy> copies;
  if (question.is_audit) {
    for (const auto& [key, kept] : kept_) copies.push_back(kept.log->summary());
  }
  for (const LogKey key : question.logs) {
    if (const auto found = kept_.find(key); found != kept_.end()) {
      copies.push_back(found->second.log->copy());
    }
  }
  return copies;
}

std::vector<LogKey> CollectiveLogs::look_for_idle(int looks) {
  const std::lock_guard lock{mutex_};
  std::vector<LogKey> idle;
  for (auto& [key, kept] : kept_) {
    const std::uint64_t ended = kept.log->tasks.ended.get();
    const bool is_idle = std::exchange(kept.ended_at_last_look, ended) == ended &&
                         kept.log->tasks.begun.get() > ended && !kept.is_retired;
    kept.idle_looks = is_idle ? std::min(kept.idle_looks + 1, looks) : 0;
    if (kept.idle_looks == looks) idle.push_back(key);
  }
  return idle;
}

}  // namespace weft::impl::watchdog

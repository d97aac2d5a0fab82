#include "remote/exposures.hpp"

#include <bit>
#include <random>

#include "base/error.hpp"
#include "remote/update.hpp"

namespace weft::impl::remote {
namespace {

// An id is a generation above the entry's place in the table.
constexpr int place_bits = 24;
constexpr std::uint64_t most_entries = std::uint64_t{1} << place_bits;

}  // namespace

Verdict Entry::judge(Permission use, const Claim& claim) const {
  if (!allows(terms.permission, use)) return Verdict::forbidden;
  const bool fits = use == Permission::signal
                        ? claim.offset < terms.counters.size()
                        : lies_within(claim.offset, claim.length, memory.size);
  return fits ? Verdict::granted : Verdict::out_of_range;
}

bool Entry::can_update(const Claim& claim) const {
  return memory.is_contiguous() &&
         is_aligned(reinterpret_cast<std::uintptr_t>(memory.base) + claim.offset, claim.length);
}

void Entry::deregister() {
  is_deregistering = loans != 0;
  if (!is_deregistering) registration.reset();
}

void Entry::close() {
  state = State::closed;
  if (place.guard != nullptr) place.guard->id = 0;
}

Exposures::Exposures() {
  std::random_device source;
  generation_ = std::uniform_int_distribution<std::uint64_t>{}(source);
}

Entry& Exposures::add(const View& memory, const Terms& terms) {
  if (spare_.empty()) [[unlikely]] {
    if (entries_.size() == most_entries) {
      fail(Errc::memory, "a rank can have at most {} buffers exposed at once", most_entries);
    }
    spare_.reserve(std::bit_ceil(entries_.size() + 1));  // so that dropping one never allocates
    spare_.push_back(&entries_.emplace_back(Entry{.id = entries_.size()}));
  }
  Entry& entry = *spare_.back();
  spare_.pop_back();
  entry.id = exposure_mark | ++generation_ << place_bits | entry.id % most_entries;
  entry.state = Entry::State::open;
  entry.memory = memory;
  entry.terms = terms;
  return entry;
}

Entry* Exposures::find(ExposureId id) {
  Entry* const entry = find_held(id);
  return entry != nullptr && entry->state == Entry::State::open ? entry : nullptr;
}

Entry* Exposures::find_held(ExposureId id) {
  if (id % most_entries >= entries_.size()) return nullptr;
  Entry& entry = entries_[id % most_entries];
  return entry.id == id && entry.state != Entry::State::dropped ? &entry : nullptr;
}

void Exposures::drop(Entry& entry) {
  entry.state = Entry::State::dropped;
  entry.registration.reset();
  if (entry.holds == 0) spare_.push_back(&entry);
}

void Exposures::release(Entry& entry) {
  if (--entry.holds == 0 && entry.state == Entry::State::dropped) spare_.push_back(&entry);
}

}  // namespace weft::impl::remote

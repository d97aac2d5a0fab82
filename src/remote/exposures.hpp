// What one context has exposed, by id.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "remote/descriptor.hpp"
#include "remote/guards.hpp"

namespace weft::impl::remote {

/// It only grows, and at a signal a nanosecond it would last for centuries. Any thread may read it.
using Counter = std::atomic<std::uint64_t>;

class SignalObserver {
 public:
  /// It may start operations, and must not poll or drop an exposure.
  virtual void on_signal(std::size_t counter) = 0;

 protected:
  ~SignalObserver() = default;
};

class Witness {
 public:
  /// A transfer has read or written this much of the exposure. Called from a poll; it may start
  /// operations and drop exposures.
  virtual void on_used(Permission use, const Claim& claim) = 0;

 protected:
  ~Witness() = default;
};

/// When memory is registered with the network. Where that fails, transfers go by packets.
enum class Registering : std::uint8_t { never, on_first_use, now };

struct Terms {
  Permission permission = Permission::all;
  Registering registering = Registering::on_first_use;
  /// The owner's own protocol rules out that a transfer is made during or after the withdrawal. If
  /// the memory is also registered now, descriptors carry its key, and a transfer needs nothing of
  /// the owner. Otherwise the owner lends the key to each one, because providers answer a stale key
  /// by dropping the connection with all that is on it.
  bool outlives_transfers = false;
  std::span<Counter> counters;
  SignalObserver* observer = nullptr;
  /// Travels in the descriptor.
  std::uint64_t value = 0;
  Witness* witness = nullptr;
  /// The registration is given up after each transfer.
  bool deregisters = false;
  /// The owner may be asleep waiting for an update.
  bool updates_wake = false;
};

struct Entry {
  enum class State : std::uint8_t { open, closed, dropped };

  [[nodiscard]] Verdict judge(Permission use, const Claim& claim) const;
  /// Whether no transfer is under way, and no packet on its behalf waits to be posted.
  [[nodiscard]] bool is_idle() const {
    return holds == 0 && !is_being_copied() && (place.guard == nullptr || place.guard->untold == 0);
  }
  [[nodiscard]] bool is_being_copied() const {
    return place.guard != nullptr && place.guard->users != 0;
  }
  [[nodiscard]] bool can_update(const Claim& claim) const;
  [[nodiscard]] bool has_key() const { return registration && !is_deregistering; }
  void deregister();
  void close();

  ExposureId id = 0;
  State state = State::dropped;
  View memory;
  Terms terms;
  /// Only in a node with other processes.
  Guards::Place place;
  std::unique_ptr<Exposure> registration;
  /// Transfers, parcels and news for the witness. It is not reused while it has any.
  std::uint32_t holds = 0;
  /// Of its key. The registration has to outlast them.
  std::uint32_t loans = 0;
  bool is_deregistering = false;
};

class Exposures {
 public:
  Exposures();

  /// An open entry with a new id.
  Entry& add(const View& memory, const Terms& terms);
  /// Null unless it is open.
  Entry* find(ExposureId id);
  /// Null once it has been dropped.
  Entry* find_held(ExposureId id);
  /// Its memory is no longer touched.
  void drop(Entry& entry);
  void release(Entry& entry);

 private:
  std::deque<Entry> entries_;
  std::vector<Entry*> spare_;
  /// Starts at random, so that another job's or context's ids are unknown here.
  std::uint64_t generation_;
};

}  // namespace weft::impl::remote

// Memory that one context has exposed to other processes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "rma/descriptor.hpp"
#include "rma/shared_regions.hpp"

namespace weft::impl::rma {

/// It only grows, and at a signal a nanosecond it would last for centuries. Any thread may read it.
using Counter = std::atomic<std::uint64_t>;

class SignalObserver {
 public:
  /// It may start operations, and must not poll or drop an exposure.
  virtual void on_signal(std::size_t counter) = 0;

 protected:
  ~SignalObserver() = default;
};

class RemoteCompletionHandler {
 public:
  /// A transfer has read or written this much of the region. Called from a poll; it may start
  /// operations and drop exposures.
  virtual void on_used(Permission use, const RemoteRange& range) = 0;

 protected:
  ~RemoteCompletionHandler() = default;
};

/// When memory is registered with the network. Where that fails, transfers go by packets.
enum class Registering : std::uint8_t { never, on_first_use, now };

struct RegionOptions {
  Permission permission = Permission::all;
  Registering registering = Registering::on_first_use;
  /// The owner's own protocol rules out that a transfer is made during or after the withdrawal. If
  /// the memory is also registered now, descriptors carry its key, and a transfer needs nothing of
  /// the owner. Otherwise each transfer requests and releases the key, because providers react to a
  /// stale key by dropping the connection with all that is on it.
  bool outlives_transfers = false;
  std::span<Counter> counters;
  SignalObserver* observer = nullptr;
  /// Travels in the descriptor.
  std::uint64_t value = 0;
  RemoteCompletionHandler* completion_handler = nullptr;
  /// The registration is given up after each transfer.
  bool deregisters = false;
  /// The owner may be asleep waiting for an update.
  bool updates_wake = false;
};

struct Region {
  enum class State : std::uint8_t { open, closed, dropped };

  [[nodiscard]] Ack check(Permission use, const RemoteRange& range) const;
  [[nodiscard]] bool is_one_piece() const { return memory.is_contiguous() && memory.size != 0; }
  [[nodiscard]] bool can_update(const RemoteRange& range) const;
  [[nodiscard]] bool may_register() const { return options.registering != Registering::never; }
  [[nodiscard]] bool has_key() const { return registration && !is_deregistering; }
  /// For a signal, whose range has the counter and its new value.
  void raise(const RemoteRange& signal) const;
  void deregister();
  void end_use_of_key();
  void close();

  ExposureId id = 0;
  State state = State::dropped;
  View memory;
  RegionOptions options;
  /// Only in a node with other processes.
  SharedRegions::Place place;
  /// How many of the process's losses came before the region.
  std::size_t earlier_losses = 0;
  std::unique_ptr<Exposure> registration;
  /// Transfers, replies and unreported accesses. The region is not reused while it has any.
  std::uint32_t holds = 0;
  /// Origins' transfers that hold the key. The registration has to outlast them.
  std::uint32_t key_holders = 0;
  bool is_deregistering = false;
};

}  // namespace weft::impl::rma

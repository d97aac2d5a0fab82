// A network card that runs chains of triggered operations by itself. It belongs to one context,
// which must be held.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>

#include "data/reduction.hpp"
#include "plan/ir/call.hpp"
#include "plan/lower/chain.hpp"
#include "process/group.hpp"
#include "transport/shm/wait_condition.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

/// An address within registered memory.
struct CardAddress {
  std::byte* local = nullptr;
  void* descriptor = nullptr;
  RemoteMemory remote;

  [[nodiscard]] CardAddress operator+(std::size_t offset) const {
    return {local + offset, descriptor, {remote.address + offset, remote.key}};
  }
};

/// Memory stays registered with the card while this lives.
class Pinning {
 public:
  virtual ~Pinning() = default;
  [[nodiscard]] virtual CardAddress start() const = 0;
};

/// The card's atomic that gives the same bits as an operator does on a type.
struct CardAtomic {
  Offload offload{.is_on = true};
  // In the provider's terms.
  std::uint8_t operation = 0;
  std::uint8_t type = 0;
  /// The size of that type, and so the alignment that operands need.
  std::uint8_t size = 1;
};

/// What a chain's slices and peers stand for in one fragment.
struct Binding {
  // A tag has no room for more.
  static constexpr std::uint32_t most_communicators = 1 << 12;
  static constexpr std::size_t most_fragments_in_flight = 1 << 6;

  [[nodiscard]] CardAddress address_of(const Slice& slice) const {
    return spaces[static_cast<std::size_t>(slice.space)] +
           (slice.block * block_size + slice.offset);
  }

  [[nodiscard]] bool is_host_step(const Deferred& operation) const {
    return operation.work == Work::processor || (operation.work == Work::atomic && reduces_on_host);
  }

  /// Where the fragment starts in `input`, `output` and `scratch`.
  std::array<CardAddress, 3> spaces;
  std::size_t block_size = 0;
  /// Memory of any kind to which the card copies `output` after the chain's end. May be empty.
  std::span<std::byte> delivery;
  CardAtomic atomic;
  /// A thread does the chain's atomics, since the card has only the standard floating-point modes.
  bool reduces_on_host = false;

  const Group* group = nullptr;
  CommunicatorId communicator{};
  bool is_persistent = false;
  std::uint32_t call = 0;
  std::size_t fragment = 0;
  SignatureHash signature_hash = 0;
};

/// Room for one fragment at a time in the card's queue, with counters of its own.
class Batch {
 public:
  /// The slots and counters that a delivery takes beyond those of its chain.
  static constexpr std::size_t delivery_slots = 2;
  static constexpr std::size_t delivery_counters = 1;

  virtual ~Batch() = default;

  /// Takes the memory and looks up the peers, so that running this chain does neither.
  virtual void prepare(const Chain& chain, const Group& group) = 0;
  /// Takes the counters. The chain and what is bound must last until `end`.
  virtual void begin(const Chain& chain, const Binding& binding) = 0;
  /// Queues what the card has room for, and says whether that was all that was left.
  virtual bool try_queue() = 0;
  [[nodiscard]] virtual bool has_fired(Trigger trigger) const = 0;
  /// Counts a host step: one that the processor has done.
  virtual void count(CounterIndex counter) = 0;
  /// Throws as `Card::check` does, since an operation that fails may count too.
  [[nodiscard]] virtual bool has_ended() = 0;
  /// Gives the counters back. The chain must have ended, or the card be shut.
  virtual void end() noexcept = 0;
};

class Card {
 public:
  struct Room {
    std::size_t slots = 0;
    std::size_t counters = 0;
  };
  struct Activity {
    /// Nothing that has fired is still under way, but for short receives.
    bool is_quiet = true;
    /// Grows with every operation that ends.
    std::uint64_t ended = 0;
  };

  virtual ~Card() = default;

  // These two do not need the context.
  /// A fragment that runs in spite of admission control may find no slot, and then needs a thread.
  [[nodiscard]] virtual Room room() const = 0;
  [[nodiscard]] virtual CardAtomic atomic_for(const Reduction& reduction) const = 0;

  enum class Use : bool { source, target };
  [[nodiscard]] virtual std::unique_ptr<Pinning> pin(std::span<std::byte> memory, Use use) = 0;
  [[nodiscard]] virtual std::unique_ptr<Batch> make_batch() = 0;

  /// Throws once any operation has failed. Queued work cannot be taken back, so that shuts the
  /// card.
  virtual void check() = 0;
  /// Drops all work, so that its memory may go. From then on `check` throws the first cause.
  virtual void shut(std::exception_ptr cause) noexcept = 0;

  /// Whether any batch has begun and not ended. The end of its work rings no doorbell.
  [[nodiscard]] virtual bool is_busy() const = 0;
  [[nodiscard]] virtual Activity activity() const = 0;
};

}  // namespace weft::impl

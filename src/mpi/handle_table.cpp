#include "mpi/handle_table.hpp"

#include <deque>
#include <unordered_map>
#include <utility>

#include "base/if_memory_allows.hpp"

namespace weft::mpi {

struct HandleSlots::Owners {
  std::unordered_map<abi::HandleBits, std::shared_ptr<void>> objects;
  /// The next payloads of freed slots, oldest first, so that a handle comes back late.
  std::deque<abi::HandleBits> reusable;
  abi::HandleBits slots_used = 0;
};

HandleSlots::Owners& HandleSlots::owners() {
  if (owners_ == nullptr) owners_ = new Owners;
  return *owners_;
}

HandleSlots::Slot& HandleSlots::slot_of(abi::HandleBits bits, bool predefined) {
  if (predefined) return predefined_[abi::predefined_slot(bits)];
  const abi::HandleBits index = bits % max_objects;
  std::atomic<Slot*>& chunk = chunks_[index / chunk_size];
  if (chunk == nullptr) chunk = new Slot[chunk_size]{};
  return chunk.load()[index % chunk_size];
}

abi::HandleBits HandleSlots::add(abi::Kind kind, std::shared_ptr<void> object) {
  const std::lock_guard lock{mutex_};
  Owners& all = owners();
  abi::HandleBits payload = all.slots_used;
  if (all.reusable.size() >= chunk_size || (payload == max_objects && !all.reusable.empty())) {
    payload = all.reusable.front();
    all.reusable.pop_front();
  } else if (payload == max_objects) {
    fail(MPI_ERR_NO_MEM, "all {} {} handles are in use", max_objects, facts_of(kind).noun);
  } else {
    ++all.slots_used;
  }
  const abi::HandleBits bits = abi::encode(abi::Origin::table, kind, payload);
  Slot& slot = slot_of(bits, false);
  slot.object = (all.objects[bits] = std::move(object)).get();
  slot.bits = bits;
  return bits;
}

void HandleSlots::predefine(abi::HandleBits bits, std::shared_ptr<void> object) {
  const std::lock_guard lock{mutex_};
  Slot& slot = slot_of(bits, true);
  slot.object = object.get();
  slot.bits = bits;
  owners().objects[bits].swap(object);
}

std::shared_ptr<void> HandleSlots::share(abi::Kind kind, abi::HandleBits bits) {
  const std::lock_guard lock{mutex_};
  return find(kind, bits) == nullptr ? nullptr : owners().objects.at(bits);
}

std::shared_ptr<void> HandleSlots::remove(abi::Kind kind, abi::HandleBits bits) {
  const std::lock_guard lock{mutex_};
  if (find(kind, bits) == nullptr) return nullptr;
  const bool predefined = !abi::is_from(abi::Origin::table, kind, bits);
  if (!predefined) {
    impl::if_memory_allows(
        [&] { owners().reusable.push_back(abi::payload_of(bits + max_objects)); });
  }
  slot_of(bits, predefined).object = nullptr;
  return std::move(owners().objects.extract(bits).mapped());
}

void HandleSlots::refuse(abi::Kind kind, abi::HandleBits bits, Argument argument) {
  const KindFacts facts = facts_of(kind);
  if (bits == facts.null) fail(facts.error_class, "{} is {}", argument, facts.null_name);
  fail(facts.error_class, "{} is {:#x}, which is no {}, or one that has been freed", argument, bits,
       facts.noun);
}

}  // namespace weft::mpi

// What a communicator keeps for its collectives. Only the thread that is calling a collective
// touches it.
#pragma once

#include <cstdint>
#include <memory>

#include "base/integers.hpp"
#include "coll/admission.hpp"
#include "coll/mapped_run.hpp"
#include "coll/schedule_cache.hpp"
#include "coll/scratch.hpp"
#include "plan/ir/placement.hpp"
#include "process/group.hpp"
#include "transport/shm/bank.hpp"
#include "watchdog/collective_log.hpp"

namespace weft::impl {

class ExposedSpace;
struct Request;

struct CollectiveState {
  /// Everyone who takes part. Of an intercommunicator both groups, in an order that they share.
  Group everyone;
  Rank self{};
  Placement placement;

  std::uint32_t context_id = 0;
  // All ranks count each of these alike, so a number names one call.
  std::uint32_t calls = before_wrap(8);
  std::uint32_t persistent_calls = before_wrap(8);
  std::uint32_t allocations = before_wrap(8);
  /// Agreements keep an order of their own, since they outlast the other calls.
  std::uint64_t agreements = 0;

  /// Null until the ranks have agreed on the communicator.
  watchdog::CollectiveLog* log = nullptr;
  watchdog::CollectiveLogs* keeper_of_log = nullptr;
  /// 0 if collectives that do not match are to run.
  SignatureHash hash_mask = 0;

  ScheduleCache schedules;
  bool may_have_bank = true;
  /// The bank of this rank's node. Null if the ranks have none.
  std::unique_ptr<Bank> bank;
  /// How much of each member's share of the range behind the bank has gone to persistent calls.
  std::size_t persistent_bytes = 0;
  Scratch scratch;
  /// Of a blocking exchange, the requests and their steps.
  std::vector<std::pair<Request*, const Step*>> open_messages;
  /// From the first call on that may be mapped.
  std::unique_ptr<MappedSite> mapped_site;
  /// For plans that expose their scratch, from the first of them on. It needs the context held.
  std::shared_ptr<ExposedSpace> exposed_bank;
  /// It needs the context held too.
  CallQueue call_queue;
};

}  // namespace weft::impl

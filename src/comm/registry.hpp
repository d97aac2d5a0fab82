// This process's live communicators: the ids and banks that they hold, and when they end.
#pragma once

#include <boost/dynamic_bitset.hpp>

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "comm/collective_state.hpp"
#include "comm/communicator.hpp"

namespace weft::impl {

class Registry {
 public:
  /// The communicator starts with the lowest id that is free here, for its ranks to agree on.
  CommunicatorPtr make(Context& context, Group group, Rank rank, Group remote_group);
  /// Trades the communicator's id for the lowest free one from `least` on.
  void renumber(Communicator& communicator, CommunicatorId least);

  /// Whether any communicator has one of these processes of other jobs.
  [[nodiscard]] bool is_connected_to(const Group& guests);

  /// Banks cost address space and mappings, so communicators past `WEFT_BANKS` go without.
  [[nodiscard]] int count_of_banks() const { return banks_; }
  void count_bank() { ++banks_; }
  /// What a freed communicator of these ranks has left, with its bank. Null if there is none.
  std::unique_ptr<CollectiveState> take_spare(const Group& everyone);

 private:
  CommunicatorId take_id(CommunicatorId least);
  void free_id(CommunicatorId id);
  void retire(Communicator* communicator) noexcept;
  void destroy_retired();
  void keep_spare(Communicator& ended);

  std::mutex ids_mutex_;
  boost::dynamic_bitset<> free_ids_;
  /// No id below this is free.
  std::size_t search_from_ = 0;
  std::atomic<int> banks_ = 0;
  /// Freed communicators' banks and schedules, the newest last. `ids_mutex_` guards them.
  std::vector<std::unique_ptr<CollectiveState>> spares_;
  /// The members of each communicator that spans jobs, as it was made.
  std::map<const Communicator*, Group> with_guests_;

  /// Dropped by their owners, but with requests still open.
  std::mutex retired_mutex_;
  std::list<std::unique_ptr<Communicator>> retired_;
};

}  // namespace weft::impl

// One context's regions by id: opening, registering and dropping them, and reporting their use.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "endpoint/endpoint_table.hpp"
#include "rma/region.hpp"

namespace weft::impl::rma {

class RegionTable {
 public:
  /// `reporter` is deferred whenever `report_next` has something to do.
  RegionTable(EndpointTable& endpoints, DeferredWork& reporter);

  /// Null unless origins in the node may copy by themselves.
  [[nodiscard]] SharedRegions* shared() const { return shared_.get(); }

  /// An open region with a new id.
  Region& add(const View& memory, const RegionOptions& options);
  struct Found {
    /// Null unless the ack is `granted`.
    Region* region;
    Ack ack;
  };
  Found look_up(Permission use, const RemoteRange& range);
  /// Also finds a closed region. Null once the region has been dropped.
  Region* find_held(ExposureId id);
  /// From now on the region's memory is not touched.
  void drop(Region& region);
  [[nodiscard]] bool is_being_copied(const Region& region) const;
  /// Whether no transfer is under way, and no packet on its behalf waits to be posted.
  [[nodiscard]] bool is_idle(const Region& region) const;
  /// Gives up one hold on the region.
  void release(Region& region);

  /// Says whether the region is registered afterwards.
  bool register_memory(Region& region);
  void register_for_use(Region& region);

  /// Queues a call of the region's completion handler, if it has one.
  void note_access(Region& region, Permission use, const RemoteRange& range);
  [[nodiscard]] bool has_reports() const { return !accesses_.empty(); }
  /// Makes the oldest such call, and says whether there was one.
  bool report_next();

 private:
  struct Access {
    Region* region = nullptr;
    Permission use{};
    RemoteRange range;
  };

  Region& take_spare();

  EndpointTable& endpoints_;
  DeferredWork& reporter_;
  std::unique_ptr<SharedRegions> shared_;
  std::deque<Region> regions_;
  std::vector<Region*> spare_;
  /// Starts at random, so that another job's or context's ids are unknown here.
  std::uint64_t generation_;
  Queue<Access> accesses_;
};

}  // namespace weft::impl::rma

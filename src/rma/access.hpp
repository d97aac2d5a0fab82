// One context's remote memory access: exposing memory, and operations on what others have exposed.
// The calls here check an operation, and make it at once where the target need not take part.
#pragma once

#include <span>

#include "rma/exposed.hpp"
#include "rma/origin.hpp"
#include "rma/target.hpp"

namespace weft::impl::rma {

class Access final : DeferredWork {
 public:
  explicit Access(EndpointTable& endpoints) : endpoints_{endpoints} {}

  [[nodiscard]] const Site& site() const { return endpoints_.site(); }
  /// How many puts and gets have succeeded by that route.
  [[nodiscard]] std::uint64_t transfers_by(Route route) const {
    return origin_.transfers_by(route);
  }

  /// The memory may be scattered or empty. It, its layout and the counters must outlive the result.
  [[nodiscard]] Exposed expose(const View& memory, const RegionOptions& options = {});

  // These throw errors that are known at once, and have then changed nothing. The local memory must
  // be as long as the descriptor, and stay until the end. Transfers keep no order among themselves.
  Started put(const Descriptor& to, const View& from, const Notification& notification);
  Started get(const View& to, const Descriptor& from, const Notification& notification);
  /// One of the two descriptors is this context's own.
  Started copy_between(const Descriptor& to, const Descriptor& from,
                       const Notification& notification);
  /// The update must suit the descriptor's length.
  Started update(const Descriptor& at, Update update, const Notification& notification);
  /// Raises a counter to `value`, unless it is there already, and wakes its owner. That happens
  /// after every earlier operation of this context with that process has taken effect or failed.
  Started signal(const Descriptor& to, std::size_t counter, std::uint64_t value,
                 const Notification& notification);

  /// Throws if the descriptor itself shows that it cannot serve.
  void check(Permission use, const Descriptor& descriptor, const RemoteRange& range) const;
  /// Whether the next poll will call a region's completion handler.
  [[nodiscard]] bool has_reports() const { return regions_.has_reports(); }

 private:
  friend Exposed;

  void run_deferred() override;
  Started transfer(Permission use, const Descriptor& there, const Local& here,
                   const Notification& notification);
  template <class Action>
  void with_shared_region(const Endpoint& target, Permission use, const Descriptor& there,
                          const Action& action);
  Region& own_region(Permission use, const RemoteRange& range);
  void wake(Process process) const;

  EndpointTable& endpoints_;
  RegionTable regions_{endpoints_, *this};
  Target target_{endpoints_, regions_};
  Origin origin_{endpoints_, regions_, *this};
};

}  // namespace weft::impl::rma

// The registration modes. Only a card really pins memory: scripts/test-verbs runs these on one.
#include <sys/resource.h>

#include "api/zero_copy_fixture.hpp"
#include "support/process_status.hpp"

namespace weft::test {
namespace {

class Modes : public Lending {
 protected:
  /// Reads and then overwrites the next rank's memory, and gives the routes that this took.
  std::pair<Route, Route> round_trip(const Exposure<int>& exposure, std::span<int> memory) {
    std::ranges::fill(memory, int{me});
    const Descriptor<int> theirs = of_next(exposure.descriptor());
    Ints copy(memory.size());
    const Route read = finished(get(copy, theirs));
    EXPECT_EQ(copy, Ints(copy.size(), next));
    std::ranges::fill(copy, -1 - me);
    const Route written = finished(put(theirs, copy));
    // The owner has to hear of the end as well.
    int nothing = 0;
    world.exchange(me, next, nothing, previous);
    EXPECT_EQ(as_ints(memory), Ints(copy.size(), -1 - previous));
    meet();
    return {read, written};
  }

  [[nodiscard]] std::pair<Route, Route> usual_routes() const {
    return {usual_route(), usual_route()};
  }
  /// A card cannot write from unregistered memory either.
  [[nodiscard]] std::pair<Route, Route> routes_to_unregistered() const {
    if (usual_route() != Route::network) return usual_routes();
    return {is_on_card() ? Route::packets : Route::pushed, Route::packets};
  }
  [[nodiscard]] bool is_used_by_network() const {
    return route_between(previous, me) == Route::network;
  }
  static bool is_on_card() { return is_set("FI_PROVIDER", "verbs"); }

  Ints own = Ints(many);
};

TEST_F(Modes, Now) {
  const Exposure exposure =
      expose(own, Permission::read_write, {.registration = Registration::now});
  EXPECT_EQ(exposure.is_registered(), can_register());
  EXPECT_EQ(round_trip(exposure, own), usual_routes());
  EXPECT_EQ(exposure.is_registered(), can_register());
}

TEST_F(Modes, OnFirstUse) {
  const Exposure exposure = expose(own, Permission::read_write);
  EXPECT_FALSE(exposure.is_registered());
  EXPECT_EQ(round_trip(exposure, own), usual_routes());
  EXPECT_EQ(exposure.is_registered(), is_used_by_network());
}

TEST_F(Modes, Pooled) {
  const ExposeOptions<int> pooled{.registration = Registration::pooled};
  EXPECT_ERROR(buffer, "needs memory from weft::Buffer", expose(own, Permission::read, pooled));
  Buffer<int> buffer(many);
  const Exposure exposure = expose(buffer, Permission::read_write, pooled);
  EXPECT_EQ(exposure.is_registered(), can_register());
  const Route route = next != me && shares_memory(me, next) ? Route::mapped : usual_route();
  EXPECT_EQ(round_trip(exposure, buffer), std::pair(route, route));
}

TEST_F(Modes, Never) {
  const Exposure exposure =
      expose(own, Permission::read_write, {.registration = Registration::never});
  EXPECT_EQ(round_trip(exposure, own), routes_to_unregistered());
  EXPECT_FALSE(exposure.is_registered());
}

TEST_F(Modes, DeregisterAfterTransfer) {
  for (const Registration mode : {Registration::on_first_use, Registration::now}) {
    const Exposure exposure = expose(own, Permission::read_write,
                                     {.registration = mode, .deregister_after_transfer = true});
    for (int round = 0; round < 2; ++round) {
      EXPECT_EQ(round_trip(exposure, own), usual_routes());
      EXPECT_EQ(exposure.is_registered(),
                mode == Registration::now && can_register() && !is_used_by_network());
    }
  }
}

TEST_F(Modes, TheOwnerChangesThemLater) {
  Exposure exposure = expose(own, Permission::read_write, {.registration = Registration::never});
  exposure.register_now();
  EXPECT_EQ(exposure.is_registered(), can_register());
  EXPECT_EQ(round_trip(exposure, own), usual_routes());
  exposure.deregister();
  EXPECT_FALSE(exposure.is_registered());
  EXPECT_EQ(round_trip(exposure, own), routes_to_unregistered());
  exposure.set_mode(Registration::now);
  EXPECT_EQ(exposure.is_registered(), can_register());
  EXPECT_ERROR(buffer, "needs memory from weft::Buffer", exposure.set_mode(Registration::pooled));
  EXPECT_EQ(round_trip(exposure, own), usual_routes());
  exposure.set_mode(Registration::never);
  EXPECT_FALSE(exposure.is_registered());
  EXPECT_EQ(round_trip(exposure, own), routes_to_unregistered());
}

TEST_F(Modes, MemoryThatIsFreedAndComesBackIsNotStale) {
  for (int round = 0; round < 3; ++round) {
    Ints fresh(1 << 20);
    round_trip(expose(fresh, Permission::read_write, {.registration = Registration::now}), fresh);
    Buffer<int> pooled(1 << 20);
    round_trip(expose(pooled, Permission::read_write), pooled);
  }
}

/// Lowers `ulimit -l` for a scope.
class PinLimit {
 public:
  explicit PinLimit(std::size_t bytes) {
    ::getrlimit(RLIMIT_MEMLOCK, &before_);
    const rlimit lower{bytes, before_.rlim_max};
    EXPECT_EQ(::setrlimit(RLIMIT_MEMLOCK, &lower), 0);
  }
  ~PinLimit() { ::setrlimit(RLIMIT_MEMLOCK, &before_); }
  PinLimit(const PinLimit&) = delete;
  PinLimit& operator=(const PinLimit&) = delete;

 private:
  rlimit before_{};
};

class OnCard : public Modes {
 protected:
  void SetUp() override {
    if (!is_on_card()) GTEST_SKIP() << "only a card pins memory";
    round_trip(expose(own, Permission::read_write), own);  // connecting pins memory too
  }

  static constexpr std::size_t size = 16 << 20;
  Ints large = Ints(size / sizeof(int));
};

TEST_F(OnCard, MemoryIsPinnedOnlyWhileItIsRegistered) {
  const std::size_t before = status_bytes("VmPin");
  Exposure exposure = expose(large, Permission::read_write);
  EXPECT_EQ(status_bytes("VmPin"), before);
  exposure.register_now();
  EXPECT_GE(status_bytes("VmPin"), before + size);
  exposure.deregister();
  EXPECT_EQ(status_bytes("VmPin"), before);
  exposure.register_now();
  exposure.withdraw();
  EXPECT_EQ(status_bytes("VmPin"), before);
}

TEST_F(OnCard, PoolMemoryIsPinnedOnce) {
  const std::size_t before = status_bytes("VmPin");
  Buffer<char> buffer(size);
  const std::size_t allocated = status_bytes("VmPin");
  EXPECT_GE(allocated, before + size);
  const Exposure exposure =
      expose(buffer, Permission::read, {.registration = Registration::pooled});
  EXPECT_EQ(status_bytes("VmPin"), allocated);
}

TEST_F(OnCard, PastTheLimitRegisteringNowFailsAndTransfersAreCopied) {
  const PinLimit limit{size / 2};
  EXPECT_ERROR(memory, "ulimit -l",
               expose(large, Permission::read_write, {.registration = Registration::now}));
  Exposure exposure = expose(large, Permission::read_write);
  EXPECT_ERROR(memory, "ulimit -l", exposure.register_now());
  EXPECT_EQ(round_trip(exposure, large), std::pair(Route::packets, Route::packets));
}

}  // namespace
}  // namespace weft::test

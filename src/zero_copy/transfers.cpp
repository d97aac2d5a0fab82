#include "zero_copy/transfers.hpp"

#include <bit>
#include <cstring>

#include "base/pool.hpp"
#include "zero_copy/home.hpp"
#include "zero_copy/rpc.hpp"

namespace weft::impl::lending {
namespace {

using rma::Started;

static_assert(std::endian::native == std::endian::little, "a value is the low bytes of its word");

rma::Update update_of(const Addition& addition) {
  return {.operand = addition.amount, .atomic = {Element::uint64, OperatorKind::sum}};
}

void check_addition(const Addition& addition) {
  const rma::Descriptor& counter = addition.counter;
  remote_access().check(update_of(addition).use(), counter, counter.range());
  if (counter.length != sizeof addition.amount) {
    fail(Errc::count, "a signal's counter is one value, but its descriptor names {}",
         counter.length / sizeof addition.amount);
  }
}

/// One operation in flight, and the addition that may follow it.
class Movement final : public rma::Observer, public AckHandler {
 public:
  struct Plan {
    Status status;
    std::optional<Addition> afterwards;
    void* before = nullptr;
    const Datatype* layout = nullptr;
  };

  /// `start` takes the movement to be told of the end, and returns `Started`.
  template <class Start>
  static Begun begin(const Plan& plan, const Start& start) {
    count_operation(plan.status.bytes);
    if (is_observing()) note_transfer(no_rank, plan.status.bytes);
    Movement& movement = pool().take();
    movement.plan_ = plan;
    movement.request_ = nullptr;
    movement.is_adding_ = false;
    try {
      const Started started = start(movement);
      movement.note(started.route);
      if (!started.is_complete || !movement.go_on(started.fetched)) return movement.as_request();
    } catch (...) {
      pool().give_back(movement);
      throw;
    }
    pool().give_back(movement);
    return {nullptr, movement.plan_.status};
  }

  void on_ended(const rma::Ended& ended) override {
    note(ended.route);
    std::exception_ptr error = ended.error;
    try {
      if (!error && !go_on(ended.fetched)) return;
    } catch (const Error&) {
      error = std::current_exception();
    }
    request_->status = plan_.status;
    end_request(*request_, std::move(error));
    pool().give_back(*this);
  }

  void on_ack(const Ack& ack) override { on_ended({.route = ack.route, .error = ack.error}); }

 private:
  static Pool<Movement>& pool() {
    static Pool<Movement>& movements = *new Pool<Movement>;
    return movements;
  }

  void note(Route route) {
    if (!is_adding_) plan_.status.tag = Tag{static_cast<int>(route)};
  }

  /// After a step has succeeded. Says whether all have.
  bool go_on(std::uint64_t fetched) {
    if (plan_.before != nullptr) std::memcpy(plan_.before, &fetched, plan_.status.bytes);
    if (!plan_.afterwards || std::exchange(is_adding_, true)) return true;
    const Addition& addition = *plan_.afterwards;
    return remote_access().update(addition.counter, update_of(addition), {*this}).is_complete;
  }

  Begun as_request() {
    request_ = &begin_request(plan_.status);
    request_->layout = plan_.layout;
    return {request_, plan_.status};
  }

  Plan plan_;
  Request* request_ = nullptr;
  bool is_adding_ = false;
};

/// A transfer between two other processes is made by one of them, at the request of a third.
class ThirdPartyTransfers final : public RequestHandler, rma::Observer {
 public:
  static constexpr HandlerId id = 0;

  /// The request has the two descriptors, and a single ack says how the transfer ended.
  void on_message(const ReturnAddress& asker, MessageReader message) override {
    const std::span ends = take_from<rma::Descriptor>(message, 2);
    const Started started = remote_access().copy_between(ends[0], ends[1], {*this, ++last_label_});
    if (started.is_complete) return Rpc::get().answer(asker, {.route = started.route});
    askers_[last_label_] = asker;
  }

 private:
  void on_ended(const rma::Ended& ended) override {
    Rpc::get().answer(askers_.extract(ended.label).mapped(),
                      {.route = ended.route, .error = ended.error});
  }

  std::unordered_map<std::uint32_t, ReturnAddress> askers_;
  std::uint32_t last_label_ = 0;
};

Started copy_exposed(const rma::Descriptor& to, const rma::Descriptor& from, Maker maker,
                     Movement& movement) {
  rma::Access& access = remote_access();
  if (to.owner == job_state().self || from.owner == job_state().self) {
    return access.copy_between(to, from, {movement});
  }
  access.check(rma::Permission::write, to, to.range());
  access.check(rma::Permission::read, from, from.range());
  Rpc::get().send((maker == Maker::destination ? to : from).owner, ThirdPartyTransfers::id,
                  {View::of(&to, sizeof to), View::of(&from, sizeof from)}, movement);
  return {Route::packets, false};
}

Started start_copy(const End& to, const End& from, Maker maker, Movement& movement) {
  if (to.exposed && from.exposed) return copy_exposed(*to.exposed, *from.exposed, maker, movement);
  if (to.exposed) return remote_access().put(*to.exposed, from.local, {movement});
  if (from.exposed) return remote_access().get(to.local, *from.exposed, {movement});
  move_bytes(to.local, from.local);
  return {Route::own_process, true};
}

Rank other_owner(const End& to, const End& from) {
  const Process self = job_state().self;
  if (from.exposed && from.exposed->owner != self) return Rank{int{from.exposed->owner}};
  return Rank{int{to.exposed ? to.exposed->owner : self}};
}

}  // namespace

void serve_third_parties() {
  static auto& transfers = *new ThirdPartyTransfers;
  const auto entered = home().enter();
  Rpc::get().open(ThirdPartyTransfers::id, transfers);
}

Begun start_transfer(const End& to, const End& from, Maker maker,
                     const std::optional<Addition>& afterwards) {
  const auto entered = home().enter();
  for (const End* const end : {&to, &from}) {
    if (end->exposed) remote_access().check(rma::Permission::none, *end->exposed, {});
  }
  if (to.size() != from.size()) {
    fail(Errc::count, "the source has {} bytes, but the destination has {}", from.size(),
         to.size());
  }
  if (afterwards) check_addition(*afterwards);
  const Begun begun =
      Movement::begin({.status = {.source = other_owner(to, from), .bytes = Bytes{to.size()}},
                       .afterwards = afterwards,
                       .layout = to.exposed ? from.local.layout : to.local.layout},
                      [&](Movement& movement) { return start_copy(to, from, maker, movement); });
  // This process's own exposures report their use from a poll.
  if (remote_access().has_reports()) home().wake_other_threads();
  return begun;
}

Begun start_update(const rma::Descriptor& at, const rma::Update& update, void* before) {
  const auto entered = home().enter();
  return Movement::begin(
      {.status = {.source = Rank{int{at.owner}}, .bytes = Bytes{at.length}}, .before = before},
      [&](Movement& movement) { return remote_access().update(at, update, {movement}); });
}

Begun start_addition(const Addition& addition) {
  {
    const auto entered = home().enter();
    check_addition(addition);
  }
  return start_update(addition.counter, update_of(addition), nullptr);
}

}  // namespace weft::impl::lending

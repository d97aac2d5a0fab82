#include "comm/calls/unsized.hpp"

#include <boost/container/small_vector.hpp>

#include "comm/calls/collective_entry.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/job_state.hpp"
#include "plan/patterns/trees.hpp"

namespace weft::impl {
namespace {

template <class T>
using PerNeighbour = boost::container::small_vector<T, 8>;

/// The messages of one call, and its end: it fails only once none of them is open.
class MessageTask : public Task, protected RequestObserver {
 public:
  MessageTask(Communicator& communicator, const watchdog::Signature& signature)
      : communicator_{communicator}, address_{next_address(communicator, Lifetime::one_run)} {
    CollectiveState& state = communicator.collective_state();
    address_.signature_hash = enter_in_log(state, signature);
    if (state.log != nullptr) address_.open_tasks = &state.log->tasks;
    runner = context_.all().engine().runner_of(false);
  }

  void start() final {
    if (address_.open_tasks != nullptr) address_.open_tasks->begun.add(1);
  }

  Advance advance(Status& /*status*/) final {
    const std::exception_ptr failure =
        context_.p2p().has_failures() ? communicator_.failure.error() : nullptr;
    if (failure) {
      keep(failure);
      give_up();
    } else if (const Advance outcome = step(); outcome != Advance::finished) {
      return outcome;
    }
    if (open_ != 0) return Advance::stalled;
    if (address_.open_tasks != nullptr) address_.open_tasks->ended.add(1);
    if (error_) std::rethrow_exception(error_);
    return Advance::finished;
  }

 protected:
  /// Finished once it will begin no more messages.
  virtual Advance step() = 0;
  /// In place of any further step.
  virtual void give_up() = 0;

  void send(Rank to, std::uint32_t detail, const View& data) {
    const Destination destination{(*address_.group)[to],
                                  address_.envelope_of(address_.self, detail)};
    if (context_.p2p().try_send(destination.process, destination.envelope, data)) return;
    open(new_send(communicator_, data, destination, SendMode::standard));
  }
  void receive(Rank from, std::uint32_t detail) {
    open(new_receive(communicator_, {}, address_.envelope_of((*address_.group)[from], detail)));
  }
  void open(Request& request) {
    request.observer = this;
    ++open_;
    activate(context_, request);
  }

  /// Null if the message has not come.
  UnexpectedMessage* try_claim(Rank from, std::uint32_t detail) {
    Envelope key = address_.envelope_of(Process{from}, detail);
    if (from != any_source) key.source = Rank{(*address_.group)[from]};
    UnexpectedMessage* const message = context_.p2p().peek(key);
    if (message != nullptr) context_.p2p().claim(*message);
    return message;
  }
  void receive(UnexpectedMessage& claimed, const View& room) {
    Request& request = new_receive(communicator_, room, claimed.envelope);
    request.observer = this;
    ++open_;
    mark_active(request);
    context_.p2p().receive_unexpected(request, claimed);
  }

  /// Says whether the program's code has returned.
  bool run_unlocked(const auto& code) {
    try {
      const Unlocked unlocked{context_.lock()};
      code();
      return true;
    } catch (...) {
      keep(std::current_exception());
      return false;
    }
  }
  void keep(const std::exception_ptr& error) {
    if (!error_) error_ = error;
  }
  [[nodiscard]] bool has_open_messages() const { return open_ != 0; }
  [[nodiscard]] bool has_failed_message() const { return has_failed_message_; }

  Communicator& communicator_;
  Context& context_ = communicator_.context();
  CallAddress address_;

 private:
  void on_complete(const Request& request) final {
    keep(request.error);
    has_failed_message_ |= request.error != nullptr;
    --open_;
  }

  std::size_t open_ = 0;
  bool has_failed_message_ = false;
  std::exception_ptr error_;
};

class UnsizedTask final : public MessageTask {
 public:
  UnsizedTask(Communicator& communicator, const CollectiveCall& call,
              std::unique_ptr<BlockRooms> rooms)
      : MessageTask{communicator,
                    watchdog::Signature{.other = watchdog::Signature::Other::unsized,
                                        .kind = call.kind,
                                        .root = has_root(call.kind) ? call.root : no_rank}},
        rooms_{std::move(rooms)} {
    if (call.kind == Collective::bcast) {
      route_down_tree(call);
    } else if (is_with_neighbours(call.kind)) {
      route_to_neighbours(call);
    } else {
      route_among_all(call);
    }
  }

 private:
  struct Outgoing {
    Rank peer;
    std::uint32_t detail;
    View data;
  };
  struct Incoming {
    /// `no_rank` for a block that is `own_block_`.
    Rank peer;
    std::uint32_t detail = 0;
    UnexpectedMessage* claimed = nullptr;
  };

  void add_outgoing(Rank peer, std::uint32_t detail, const CollectiveCall& call,
                    std::size_t block) {
    const bool has_one = record_of(call.kind).input == BlockCount::one;
    const BlockViews& input = call.operands.input;
    const View data = input.part(has_one ? 0 : block, 0, input.size_of(has_one ? 0 : block));
    if (data.layout != nullptr) layouts_.emplace_back(data.layout);
    weight += data.size;
    if (peer == communicator_.rank() && !is_with_neighbours(call.kind)) {
      own_block_ = data;
    } else if (peer != no_rank) {
      outgoing_.push_back({peer, detail, data});
    }
  }

  void route_down_tree(const CollectiveCall& call) {
    const KnomialTree tree{Team{communicator_.size(), communicator_.rank()}, call.root, 4};
    for (const Members child : tree.deepest_first()) {
      outgoing_.push_back({Rank{child.first}, 0, call.operands.output.first});
    }
    if (const auto parent = tree.parent()) incoming_.push_back({Rank{*parent}});
    forwards_ = tree.parent().has_value();
  }

  // On a grid one rank may be the neighbour on both sides, so the direction sets the blocks apart.
  void route_to_neighbours(const CollectiveCall& call) {
    const Topology& topology = *communicator_.topology;
    const std::uint32_t direction = topology.is_grid ? ~0U : 0;
    for (std::uint32_t block = 0; block < topology.destinations.size(); ++block) {
      add_outgoing(topology.destinations[block], block & direction, call, block);
    }
    for (std::uint32_t block = 0; block < topology.sources.size(); ++block) {
      incoming_.push_back({topology.sources[block], (block ^ 1) & direction});
    }
  }

  void route_among_all(const CollectiveCall& call) {
    const RootRole role = record_of(call.kind).root;
    const Rank self = communicator_.rank();
    const int size = communicator_.size();
    const auto flows = [&](Rank from, Rank to) {
      return role == RootRole::none || (role == RootRole::gives ? from : to) == call.root;
    };
    const auto connect = [&](Rank destination, Rank source) {
      if (flows(self, destination)) add_outgoing(destination, 0, call, destination);
      if (flows(source, self)) incoming_.push_back({source == self ? no_rank : source});
    };
    if (role != RootRole::none && self != call.root) return connect(call.root, call.root);
    for (int turn = 0; turn < size; ++turn) connect(Rank{(self + turn) % size}, Rank{turn});
  }

  Advance step() override {
    if (!forwards_) send_all();
    const std::size_t claimed_before = claimed_;
    for (; claimed_ < incoming_.size(); ++claimed_) {
      Incoming& block = incoming_[claimed_];
      if (block.peer == no_rank) continue;
      block.claimed = try_claim(block.peer, block.detail);
      if (block.claimed == nullptr)
        return claimed_ == claimed_before ? Advance::stalled : Advance::moved;
    }
    if (rooms_) receive_all();
    if (forwards_ && has_open_messages()) return Advance::stalled;
    if (!has_failed_message()) send_all();
    return Advance::finished;
  }

  void send_all() {
    for (const auto& [peer, detail, data] : outgoing_) send(peer, detail, data);
    outgoing_.clear();
  }

  void receive_all() {
    PerNeighbour<std::size_t> sizes;
    for (const Incoming& block : incoming_) {
      sizes.push_back(block.claimed != nullptr ? block.claimed->rts.size : own_block_.size);
    }
    PerNeighbour<View> rooms(sizes.size());
    const bool has_rooms = run_unlocked([&, maker = std::move(rooms_)] {
      maker->make({sizes.data(), sizes.size()}, {rooms.data(), rooms.size()});
    });
    if (!has_rooms) {
      if (outgoing_.empty() || !run_unlocked([&] { spare_room_.resize(sizes.front()); }))
        return give_up();
      rooms.front() = View::of(spare_room_.data(), spare_room_.size());
    }
    for (std::size_t block = 0; block < rooms.size(); ++block) {
      if (UnexpectedMessage* const claimed = std::exchange(incoming_[block].claimed, nullptr)) {
        receive(*claimed, rooms[block]);
      } else if (own_block_.size != 0) {
        run_unlocked([&] { copy(rooms[block], own_block_); });
      }
    }
    for (Outgoing& block : outgoing_) block.data = rooms.front();
  }

  void give_up() override {
    for (Incoming& block : incoming_) {
      if (block.claimed != nullptr) receive(*std::exchange(block.claimed, nullptr), {});
    }
    outgoing_.clear();
  }

  /// Null once they have been made.
  std::unique_ptr<BlockRooms> rooms_;
  PerNeighbour<Outgoing> outgoing_;
  PerNeighbour<Incoming> incoming_;
  std::size_t claimed_ = 0;
  View own_block_;
  std::vector<Ref<const Datatype>> layouts_;
  /// What goes out is what has come in.
  bool forwards_ = false;
  /// For a block that the program has no room for, but that other ranks await from this one.
  std::vector<std::byte> spare_room_;
};

class SparseTask final : public MessageTask {
 public:
  SparseTask(Communicator& communicator, Parcels parcels, std::unique_ptr<ParcelRooms> rooms,
             Caller caller)
      : MessageTask{communicator, watchdog::Signature{.other = watchdog::Signature::Other::sparse}},
        parcels_{parcels.begin(), parcels.end()},
        rooms_{std::move(rooms)},
        barrier_{caller == Caller::waits
                     ? nullptr
                     : prepare_late_barrier(communicator, address_.signature_hash)},
        is_held_{caller == Caller::waits} {
    for (const auto& [destination, data] : parcels) weight += data.size;
  }

  // For a caller that waits, and so can run the faster barrier of a blocking call.
  [[nodiscard]] bool is_acknowledged() const { return is_acknowledged_.load(); }
  void release() { is_held_.store(false, std::memory_order_release); }

 private:
  static constexpr std::uint32_t parcel = 0;
  static constexpr std::uint32_t acknowledgement = 1;

  Advance step() override {
    for (const auto& [destination, data] : parcels_) {
      send(destination, parcel, data);
      receive(destination, acknowledgement);
    }
    parcels_.clear();
    bool has_moved = false;
    while (UnexpectedMessage* const message = try_claim(any_source, parcel)) {
      accept(*message);
      has_moved = true;
    }
    if (!is_acknowledged() && !has_open_messages()) {
      is_acknowledged_.store(true, std::memory_order_release);
      has_moved = true;
      if (barrier_) enter_barrier();
    }
    if (!is_held_ && !has_open_messages()) return Advance::finished;
    return has_moved ? Advance::moved : Advance::stalled;
  }

  void accept(UnexpectedMessage& message) {
    const Rank source = address_.group->rank_of(message.from).value_or(no_rank);
    send(source, acknowledgement, {});
    View room;
    run_unlocked([&] { room = rooms_->make(source, message.rts.size); });
    receive(message, room);
  }

  void enter_barrier() {
    Request& request = new_request(communicator_, Request::Kind::collective);
    request.task = std::move(barrier_);
    open(request);
  }

  void give_up() override {}

  PerNeighbour<std::pair<Rank, View>> parcels_;
  std::unique_ptr<ParcelRooms> rooms_;
  /// Null once it has been entered.
  TaskPtr barrier_;
  std::atomic<bool> is_held_;
  std::atomic<bool> is_acknowledged_ = false;
};

Request* start_counted(Communicator& communicator, TaskPtr task, Caller caller) {
  count_operation(task->weight);
  if (is_observing()) note_collective(no_rank, task->weight);
  return &start_on(communicator, Request::Kind::collective, std::move(task), caller);
}

}  // namespace

Request* start_unsized(Communicator& communicator, const CollectiveCall& call,
                       std::unique_ptr<BlockRooms> rooms) {
  if (has_root(call.kind) && !is_peer(communicator, call.root)) {
    refuse_rank(Errc::root, "root", call.root, communicator);
  }
  if (communicator.failure.error()) return &failed_request(communicator, Request::Kind::collective);
  return start_counted(communicator, TaskPtr{new UnsizedTask{communicator, call, std::move(rooms)}},
                       Caller::may_leave);
}

Request* start_sparse(Communicator& communicator, Parcels parcels,
                      std::unique_ptr<ParcelRooms> rooms) {
  if (communicator.failure.error()) return &failed_request(communicator, Request::Kind::collective);
  TaskPtr task{new SparseTask{communicator, parcels, std::move(rooms), Caller::may_leave}};
  return start_counted(communicator, std::move(task), Caller::may_leave);
}

void run_sparse(Communicator& communicator, Parcels parcels, std::unique_ptr<ParcelRooms> rooms) {
  communicator.failure.require_none();
  auto* const task = new SparseTask{communicator, parcels, std::move(rooms), Caller::waits};
  Request& request = *start_counted(communicator, TaskPtr{task}, Caller::waits);
  communicator.context().wait_until([&] { return task->is_acknowledged() || is_complete(request); },
                                    awaited(request));
  try {
    run_among_everyone(communicator, {.kind = Collective::barrier});
    task->release();
  } catch (const Error&) {
    if (!communicator.failure.error()) throw;  // else the task fails too, once it is idle
  }
  wait_and_finish(request);
}

}  // namespace weft::impl

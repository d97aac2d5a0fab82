// When it is made, the sending end tells the other how it has cut the data, and gives the pair a
// number. From then on each of the sender's partitions is a message, and the receiver posts for
// them all at each start.
#include "comm/calls/partitioned.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "comm/calls/addressing.hpp"
#include "comm/job_state.hpp"

namespace weft::impl {
namespace {

struct Pairing {
  std::uint64_t number = 0;
  std::uint64_t partitions = 0;
  std::uint64_t partition_size = 0;
};

/// What both ends share: posting the pairing and the partitions, and tracking their messages.
class PartitionedEnd : public Task, RequestObserver {
 public:
  /// `peer` is negative for nobody.
  PartitionedEnd(Communicator& communicator, const Partitions& data, Process peer)
      : data_{data}, communicator_{communicator}, peer_{peer} {}

  /// Needs the context entered.
  void pair_up(Request::Kind kind, Tag tag) {
    if (peer_ < 0) return;
    ++open_messages_;
    post(kind, static_cast<std::uint64_t>(tag), View::of(&pairing_, sizeof pairing_), of_pairing);
  }

  // A pairing that is under way keeps its place, or later ends would pair up wrongly.
  void dispose() override {
    is_disposed_ = true;
    if (open_messages_ == 0) delete this;
  }

  [[nodiscard]] bool may_sleep() const override { return true; }

 protected:
  virtual void on_message(const Request& message) = 0;

  void post_partition(Request::Kind kind, std::size_t index) {
    const std::size_t start =
        std::min<std::size_t>(index * pairing_.partition_size, data_.all.size);
    const std::size_t size = std::min<std::size_t>(pairing_.partition_size, data_.all.size - start);
    ++open_messages_;
    // No user's tag is as great, and the messages of successive starts match in order.
    post(kind, pairing_.number << 31 | index, data_.all.part(start, size),
         static_cast<std::uint32_t>(index));
  }

  /// Once nothing is under way.
  Advance conclude() {
    if (pairing_error_) std::rethrow_exception(pairing_error_);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    return Advance::finished;
  }

  void require_partition(int partition) const {
    if (partition >= 0 && std::cmp_less(partition, data_.count)) return;
    fail(Errc::argument, "partition {} is not among the request's {}", partition, data_.count);
  }

  [[nodiscard]] bool has_peer() const { return peer_ >= 0; }
  [[nodiscard]] bool is_idle() const { return open_messages_ == 0; }

  Partitions data_;
  Pairing pairing_;

 private:
  static constexpr std::uint32_t of_pairing = ~0U;

  void post(Request::Kind kind, std::uint64_t tag, const View& view, std::uint32_t label) {
    Request& message = new_request(communicator_, kind);
    const Process sender = kind == Request::Kind::send ? job_state().self : peer_;
    message.key = {Envelope::context_id_of(communicator_.id(), Traffic::partitioned), Rank{sender},
                   tag};
    message.peer = peer_;
    message.data = view;
    message.observer = this;
    message.label = label;
    activate(communicator_.context(), message);
  }

  void on_complete(const Request& message) override {
    --open_messages_;
    if (is_disposed_) return dispose();
    if (is_idle()) wake();
    if (message.label == of_pairing) {
      pairing_error_ = message.error;
      return;
    }
    if (!error_) error_ = message.error;
    on_message(message);
  }

  Communicator& communicator_;
  Process peer_;
  std::size_t open_messages_ = 0;
  bool is_disposed_ = false;
  std::exception_ptr pairing_error_;
  std::exception_ptr error_;
};

class PartitionedSend final : public PartitionedEnd {
 public:
  PartitionedSend(Communicator& communicator, const Partitions& data, Process destination)
      : PartitionedEnd{communicator, data, destination}, is_ready_(data.count) {
    static std::atomic<std::uint32_t> made = 0;
    pairing_ = {std::uint64_t{made++} + 1, data.count,
                data.all.size / std::max<std::size_t>(data.count, 1)};
  }

  void start() override {
    is_ready_.assign(data_.count, false);
    unready_ = data_.count;
  }

  Advance advance(Status& /*status*/) override {
    return unready_ == 0 && is_idle() ? conclude() : Advance::stalled;
  }

  void send(int first, int last) {
    for (const int end : {first, last}) require_partition(end);
    for (int index = first; index <= last; ++index) {
      if (is_ready_[index]) fail(Errc::argument, "partition {} is ready already", index);
    }
    for (int index = first; index <= last; ++index) {
      is_ready_[index] = true;
      --unready_;
      if (has_peer()) post_partition(Request::Kind::send, index);
    }
    if (unready_ == 0) wake();
  }

 private:
  void on_message(const Request& /*message*/) override {}

  std::vector<bool> is_ready_;
  std::size_t unready_ = 0;
};

class PartitionedReceive final : public PartitionedEnd {
 public:
  PartitionedReceive(Communicator& communicator, const Partitions& data, Rank source, Tag tag)
      : PartitionedEnd{communicator, data,
                       source == no_rank ? Process{-1} : communicator.peers()[source]},
        status_{.source = source, .tag = source == no_rank ? any_tag : tag} {}

  void start() override {
    is_posted_ = false;
    status_.bytes = Bytes{};
  }

  Advance advance(Status& status) override {
    if (!is_idle()) return Advance::stalled;
    if (!std::exchange(is_posted_, true)) {
      has_come_.assign(pairing_.partitions, false);
      for (std::size_t index = 0; index < has_come_.size(); ++index) {
        post_partition(Request::Kind::receive, index);
      }
      if (!is_idle()) return Advance::moved;
    }
    status = status_;
    return conclude();
  }

  /// For an active request.
  [[nodiscard]] bool has_all_of(int partition) const {
    const std::size_t size = data_.all.size / data_.count;
    const std::size_t theirs = pairing_.partition_size;
    if (!is_posted_ || size == 0 || theirs == 0) return false;
    const std::size_t end = std::min(((partition + 1) * size - 1) / theirs + 1, has_come_.size());
    for (std::size_t index = partition * size / theirs; index < end; ++index) {
      if (!has_come_[index]) return false;
    }
    return true;
  }

  using PartitionedEnd::require_partition;

 private:
  void on_message(const Request& message) override {
    has_come_[message.label] = true;
    status_.bytes = Bytes{status_.bytes + message.status.bytes};
  }

  Status status_;
  bool is_posted_ = false;
  /// By the sender's partitions.
  std::vector<bool> has_come_;
};

Request* make_end(Communicator& communicator, std::unique_ptr<PartitionedEnd> end,
                  const Partitions& data, Request::Kind kind, Tag tag) {
  Context& context = communicator.context();
  const auto entered = context.enter();
  Request& request = new_request(communicator, Request::Kind::compound);
  PartitionedEnd& made = *end;
  request.task.reset(end.release());
  request.layout = data.all.layout;
  request.is_persistent = true;
  request.status = {};
  made.pair_up(kind, tag);
  return &request;
}

template <class End>
End& end_behind(Request& request, const char* noun) {
  auto* const end = dynamic_cast<End*>(request.task.get());
  if (end == nullptr) fail(Errc::request, "the request is not a partitioned {}", noun);
  return *end;
}

}  // namespace

Request* partitioned_send(Communicator& communicator, const Partitions& data, Rank destination,
                          Tag tag) {
  const Process peer = address_send(communicator, destination, tag).process;
  return make_end(communicator, std::make_unique<PartitionedSend>(communicator, data, peer), data,
                  Request::Kind::send, tag);
}

Request* partitioned_receive(Communicator& communicator, const Partitions& data, Rank source,
                             Tag tag) {
  address_receive(communicator, source, tag);
  if (source == any_source) fail(Errc::rank, "a partitioned receive must name its source");
  if (tag == any_tag) fail(Errc::tag, "a partitioned receive must name its tag");
  return make_end(communicator,
                  std::make_unique<PartitionedReceive>(communicator, data, source, tag), data,
                  Request::Kind::receive, tag);
}

void mark_ready(Request& send, int first, int last) {
  Context& context = communicator_of(send).context();
  const auto entered = context.enter();
  auto& end = end_behind<PartitionedSend>(send, "send");
  if (!is_active(send)) fail(Errc::request, "the request has not been started");
  end.send(first, last);
  count_operation(0);
  context.wake_other_threads();
}

bool has_arrived(Request& receive, int partition) {
  const auto entered = communicator_of(receive).context().enter();
  const auto& end = end_behind<PartitionedReceive>(receive, "receive");
  end.require_partition(partition);
  return is_complete(receive) || end.has_all_of(partition);
}

}  // namespace weft::impl

// A send and a receive as one operation.
#include <vector>

#include "comm/calls/addressing.hpp"
#include "comm/calls/messages.hpp"

namespace weft::impl {
namespace {

/// What to send: `outgoing` itself, or its copy in `spare` where the receive would overwrite it.
View safe_to_send(const Exchange& both, std::vector<std::byte>& spare) {
  if (!both.replaces) return both.outgoing;
  spare.resize(both.outgoing.size);
  const View packed = View::of(spare.data(), spare.size());
  copy(packed, both.outgoing);
  return packed;
}

class ExchangeTask final : public Task, RequestObserver {
 public:
  ExchangeTask(Communicator& communicator, const Exchange& both)
      : communicator_{communicator},
        destination_{address_send(communicator, both.destination, both.send_tag)},
        key_{address_receive(communicator, both.source, both.receive_tag)},
        outgoing_{safe_to_send(both, spare_)},
        incoming_{both.incoming} {
    weight = outgoing_.size + incoming_.size;
  }

  void start() override {
    for (Request* const half :
         {&new_receive(communicator_, incoming_, key_),
          &new_send(communicator_, outgoing_, destination_, SendMode::standard)}) {
      half->observer = this;
      activate(communicator_.context(), *half);
    }
  }

  Advance advance(Status& status) override {
    if (unfinished_ > 0) return Advance::stalled;
    status = received_;
    if (error_) std::rethrow_exception(error_);
    return Advance::finished;
  }

  [[nodiscard]] bool may_sleep() const override { return true; }

 private:
  void on_complete(const Request& half) override {
    if (half.kind == Request::Kind::receive) received_ = half.status;
    if (half.error) error_ = half.error;
    if (--unfinished_ == 0) wake();
  }

  Communicator& communicator_;
  Destination destination_;
  Envelope key_;
  std::vector<std::byte> spare_;
  View outgoing_;
  View incoming_;
  int unfinished_ = 2;
  Status received_;
  std::exception_ptr error_;
};

}  // namespace

void exchange(Communicator& communicator, const Exchange& both, Status& status) {
  address_receive(communicator, both.source, both.receive_tag);  // nothing is sent if it is wrong
  std::vector<std::byte> spare;
  Request* const sending =
      begin_send(communicator, safe_to_send(both, spare), both.destination, both.send_tag);
  std::exception_ptr failure;
  try {
    if (sending == nullptr) {
      return receive(communicator, both.incoming, both.source, both.receive_tag, status);
    }
    receive_by_request(communicator, both.incoming, both.source, both.receive_tag, status);
  } catch (...) {
    failure = std::current_exception();  // the send's buffer is still in use
  }
  if (sending != nullptr) wait_and_finish(*sending);
  if (failure) std::rethrow_exception(failure);
}

Request* start_exchange(Communicator& communicator, const Exchange& both) {
  TaskPtr task{new ExchangeTask{communicator, both}};
  if (both.destination != no_rank) {
    count_operation(both.outgoing.size);
    if (is_observing()) note_transfer(both.destination, both.outgoing.size);
  }
  return &start_on(communicator, Request::Kind::compound, std::move(task), Caller::may_leave);
}

}  // namespace weft::impl

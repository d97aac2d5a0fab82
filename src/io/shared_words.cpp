#include "io/shared_words.hpp"

#include <thread>

#include "comm/calls/wait_reasons.hpp"
#include "comm/job.hpp"
#include "io/peers.hpp"
#include "rma/access.hpp"

namespace weft::impl::io {
namespace {

constexpr std::chrono::microseconds between_looks_at_lock{100};

struct PendingUpdate final : rma::Observer {
  void on_ended(const rma::Ended& outcome) override {
    ended = outcome;
    has_ended = true;
  }

  rma::Ended ended;
  std::atomic<bool> has_ended = false;
};

}  // namespace

SharedWords::~SharedWords() {
  if (!exposed_) return;
  const auto entered = communicator_.context().enter();
  progress_reference_.reset();
  exposed_ = {};
}

rma::Descriptor SharedWords::create() {
  constexpr std::size_t size = word_count * sizeof(std::uint64_t);
  Context& context = communicator_.context();
  const auto entered = context.enter();
  memory_.reset(pool_allocate_unregistered(size, sizeof(std::uint64_t)));
  std::memset(memory_.get(), 0, size);
  exposed_ =
      context.rma().expose(View::of(memory_.get(), size), {.registering = rma::Registering::never});
  // The node's own ranks change the words themselves. The others need an answer.
  if (has_network(communicator_)) progress_reference_.emplace(context);
  return exposed_.descriptor();
}

std::uint64_t SharedWords::update(Word word, OperatorKind op, std::uint64_t operand) {
  Context& context = communicator_.context();
  PendingUpdate pending;
  {
    const auto entered = context.enter();
    const rma::Started started =
        context.rma().update(words_.part(word * sizeof operand, sizeof operand),
                             {.operand = operand, .atomic = {Element::uint64, op}}, {pending});
    if (started.is_complete) return started.fetched;
  }
  // The update ends by itself if its owner is lost.
  context.wait_until([&] { return pending.has_ended.load(); },
                     [&] { return awaiting_members(communicator_, "the shared file pointer"); });
  if (pending.ended.error) std::rethrow_exception(pending.ended.error);
  return pending.ended.fetched;
}

void SharedWords::lock() {
  const std::uint64_t ticket = update(next_ticket, OperatorKind::sum, 1);
  while (update(now_serving, OperatorKind::sum, 0) != ticket) {
    communicator_.failure.require_none();
    poll();
    std::this_thread::sleep_for(between_looks_at_lock);
  }
}

// It fails only if rank 0 is lost, and then so does every other wait for the lock.
void SharedWords::unlock() noexcept {
  attempt([&] { update(now_serving, OperatorKind::sum, 1); });
}

}  // namespace weft::impl::io

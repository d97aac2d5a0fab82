#include "zero_copy/message_layer.hpp"

#include <string>
#include <string_view>

#include "zero_copy/home.hpp"

namespace weft::impl::lending {
namespace {

/// A request's text follows the heading, or an ack's cause of failure.
struct Heading {
  HandlerKey handler_key = 0;
  Reference reference = 0;
  Errc failure = Errc::none;
  std::uint8_t is_ack = 0;
  std::uint8_t frees_buffers = 0;
  std::uint8_t is_final = 0;
  rma::Route route{};
};

constexpr std::uint32_t unlabelled = 0;
constexpr std::uint32_t label_of(Reference reference) {
  return static_cast<std::uint32_t>(reference) | 1U << 31;
}

Ack read_ack(const Heading& heading, std::span<const std::byte> cause) {
  Ack ack{heading.frees_buffers != 0, heading.is_final != 0, heading.route};
  if (heading.failure != Errc::none) {
    const std::string text{reinterpret_cast<const char*>(cause.data()), cause.size()};
    ack.error = std::make_exception_ptr(Error{heading.failure, text});
  }
  return ack;
}

}  // namespace

// Like the runtime, it is never destroyed.
MessageLayer& MessageLayer::get() {
  static MessageLayer& post = *[] {
    auto* const made = new MessageLayer;
    remote_access().set_message_handler(*made);
    home().endpoints().add_listener(*made);
    return made;
  }();
  return post;
}

void MessageLayer::send(Process to, HandlerKey handler_key, std::span<const std::byte> text,
                        AckHandler& sender, Addressee addressee) {
  const Reference reference = ++last_reference_;
  MessageWriter message;
  message.write(Heading{handler_key, reference});
  message.append(text);
  if (addressee == Addressee::doubtful) {
    dispatch(to, message, label_of(reference), rma::Until::applied);
    unconfirmed_[label_of(reference)] = reference;
  } else {
    dispatch(to, message, unlabelled, rma::Until::sent);
  }
  awaited_[reference] = {to, &sender};
}

void MessageLayer::answer(const ReturnAddress& to, const Ack& ack) {
  Heading heading{.reference = to.reference,
                  .is_ack = 1,
                  .frees_buffers = static_cast<std::uint8_t>(ack.frees_buffers),
                  .is_final = static_cast<std::uint8_t>(ack.is_final),
                  .route = ack.route};
  std::string cause;
  try {
    if (ack.error) std::rethrow_exception(ack.error);
  } catch (const Error& error) {
    heading.failure = error.code();
    cause = error.what();
  }
  MessageWriter message;
  message.write(heading);
  message.append(std::as_bytes(std::span{cause}));
  dispatch(to.process, message, unlabelled, rma::Until::sent);
}

void MessageLayer::dispatch(Process to, const MessageWriter& message, std::uint32_t label,
                            rma::Until until) {
  const bool is_locally_complete =
      remote_access().send_message(to, message.bytes(), {*this, label, until}).is_complete;
  if (!is_locally_complete && leaving_++ == 0) progress_reference_.emplace(home());
  // A message to this process itself waits for a poll, as does an endpoint's backlog.
  if (!is_locally_complete || to == job_state().self) home().wake_other_threads();
}

void MessageLayer::on_ended(const rma::Ended& ended) {
  if (--leaving_ == 0) progress_reference_.reset();
  const auto message = unconfirmed_.extract(ended.label);
  if (!ended.error) return;
  for (const Loss& loss : list_losses()) {
    if (home().endpoints().loss_in(Group::range(loss.process, 1)))
      on_peer_failed(loss.process, loss.error());
  }
  if (!message) return;
  const Error refusal{Errc::argument,
                      "a descriptor is of another job: the rank that it names has exposed nothing"};
  deliver(message.mapped(), {.error = std::make_exception_ptr(refusal)});
}

void MessageLayer::on_message(Process from, std::span<const std::byte> bytes) {
  MessageReader message{bytes};
  const auto heading = message.read<Heading>();
  if (heading.is_ack != 0) {
    return deliver(heading.reference, read_ack(heading, message.rest()));
  }
  const ReturnAddress sender{from, heading.reference};
  try {
    const auto handler = handlers_.find(heading.handler_key);
    if (handler == handlers_.end()) {
      fail(Errc::request, "rank {} of the job no longer has this dispatcher", job_state().self);
    }
    handler->second->on_message(sender, message);
  } catch (const Error&) {
    answer(sender, {.error = std::current_exception()});
  }
}

void MessageLayer::on_peer_failed(Process process, const std::exception_ptr& error) {
  std::vector<Reference> unanswered;
  for (const auto& [reference, sent] : awaited_) {
    if (sent.to == process) unanswered.push_back(reference);
  }
  for (const Reference reference : unanswered) deliver(reference, {.error = error});
}

void MessageLayer::deliver(Reference reference, const Ack& ack) {
  const auto awaited = awaited_.find(reference);
  if (awaited == awaited_.end()) return;
  AckHandler& sender = *awaited->second.sender;
  if (ack.is_final) awaited_.erase(awaited);
  sender.on_ack(ack);
}

}  // namespace weft::impl::lending

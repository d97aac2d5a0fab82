#include "zero_copy/rpc.hpp"

#include "zero_copy/home.hpp"

namespace weft::impl::lending {
namespace {

/// The same in every process.
constexpr HandlerId rpc_handler = 0;

/// A request's parts follow the heading, or an ack's result or the text of its failure.
struct Heading {
  /// In an ack, the length of that result or text.
  std::uint64_t handler_or_length = 0;
  Reference reference = 0;
  Errc failure = Errc::none;
  std::uint8_t is_ack = 0;
  std::uint8_t frees_buffers = 0;
  std::uint8_t is_final = 0;
  Route route{};
  std::uint64_t index = 0;
};

Ack read_ack(const Heading& heading, MessageReader& message) {
  Ack ack{heading.frees_buffers != 0, heading.is_final != 0, heading.route};
  ack.index = static_cast<std::uint32_t>(heading.index);
  if (heading.failure == Errc::none) {
    ack.result = take_from<std::byte>(message, heading.handler_or_length);
  } else {
    const std::span cause = take_from<char>(message, heading.handler_or_length);
    ack.error = std::make_exception_ptr(Error{heading.failure, {cause.begin(), cause.end()}});
  }
  return ack;
}

void post(Process to, const Heading& heading, std::initializer_list<View> parts) {
  MessageLayer& messages = home().messages();
  MessageLayer::Draft message = messages.new_message(rpc_handler);
  message->append(heading);
  for (const View& part : parts) message->append_bytes(part);
  messages.send(to, std::move(message));
  // The sender may go off to compute now.
  if (messages.is_sending()) job_state().contexts.engine().wake_for(home(), Wake::lazily);
}

}  // namespace

// Like the runtime, it is never destroyed.
Rpc& Rpc::get() {
  static Rpc& rpc = *[] {
    auto* const made = new Rpc;
    home().messages().open(rpc_handler, *made);
    home().endpoints().add_listener(*made);
    return made;
  }();
  return rpc;
}

void Rpc::send(Process to, HandlerId handler, std::initializer_list<View> parts,
               AckHandler& sender) {
  const Reference reference = ++last_reference_;
  post(to, {handler, reference}, parts);
  awaited_[reference] = {to, &sender};
  if (home().endpoints()[to].has_failed()) home().endpoints().defer(*this);
}

void Rpc::answer(const ReturnAddress& to, const Ack& ack) {
  Heading heading{.reference = to.reference,
                  .is_ack = 1,
                  .frees_buffers = static_cast<std::uint8_t>(ack.frees_buffers),
                  .is_final = static_cast<std::uint8_t>(ack.is_final),
                  .route = ack.route,
                  .index = ack.index};
  std::string cause;
  try {
    if (ack.error) std::rethrow_exception(ack.error);
  } catch (const Error& error) {
    heading.failure = error.code();
    cause = error.what();
  }
  const std::span rest = ack.error ? std::as_bytes(std::span{cause}) : ack.result;
  heading.handler_or_length = rest.size();
  post(to.process, heading, {View::of(rest.data(), rest.size())});
}

void Rpc::on_message(Process from, MessageReader message) {
  const Heading heading = take_from<Heading>(message)[0];
  if (heading.is_ack != 0) return deliver(heading.reference, read_ack(heading, message));
  const ReturnAddress sender{from, heading.reference};
  try {
    const auto handler = handlers_.find(heading.handler_or_length);
    if (handler == handlers_.end()) {
      fail(Errc::request, "rank {} of the job no longer has this dispatcher", job_state().self);
    }
    handler->second->on_message(sender, message);
  } catch (const Error&) {
    answer(sender, {.error = std::current_exception()});
  }
}

void Rpc::run_deferred() {
  std::vector<std::pair<Reference, Process>> unanswered;
  for (const auto& [reference, sent] : awaited_) {
    if (home().endpoints()[sent.to].has_failed()) unanswered.emplace_back(reference, sent.to);
  }
  for (const auto& [reference, to] : unanswered) deliver(reference, {.error = loss_of(to)});
}

void Rpc::deliver(Reference reference, const Ack& ack) {
  const auto awaited = awaited_.find(reference);
  if (awaited == awaited_.end()) return;
  AckHandler& sender = *awaited->second.sender;
  if (ack.is_final) awaited_.erase(awaited);
  sender.on_ack(ack);
}

}  // namespace weft::impl::lending

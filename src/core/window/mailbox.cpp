#include "core/window/mailbox.hpp"

#include "core/addressing.hpp"

namespace weft::impl::rma {
namespace {

// Then other tasks, and callers that wait for the context, have their turn.
constexpr int letters_in_a_turn = 8;

/// The communicator is the window's own and has no persistent collectives. Unlike users' messages,
/// theirs are never matched by a provider, where a standing wildcard would be dear.
std::uint32_t channel_of_letters(const Communicator& communicator) {
  return Envelope::channel_of(communicator.id(), Traffic::persistent);
}

}  // namespace

void Letter::on_complete(const Request& /*send*/) {
  mailbox_.letters_.give_back(*this);
  --mailbox_.leaving_;
}

Mailbox::Mailbox(Communicator& communicator, Reader& reader)
    : communicator_{communicator},
      reader_{reader},
      turn_{new_request(communicator, Request::Kind::compound)} {
  turn_.task.reset(this);
  listen();
}

Mailbox::~Mailbox() {
  Messenger& messenger = communicator_.context().messenger();
  if (receive_ != nullptr) messenger.cancel_receive(*receive_);
  messenger.requests().give_back(turn_);
}

bool Mailbox::is_quiet() const { return leaving_ == 0 && is_complete(turn_); }

Letter& Mailbox::new_letter() {
  Letter& letter = letters_.take(*this);
  letter.size_ = 0;
  return letter;
}

void Mailbox::send(Rank to, Letter::Kind kind, Letter& letter) {
  const Destination destination{
      communicator_.group()[to],
      {channel_of_letters(communicator_), communicator_.rank(), static_cast<std::uint64_t>(kind)}};
  const View data = View::of(letter.bytes_.get(), letter.size_);
  Context& context = communicator_.context();
  if (context.messenger().try_send(destination.process, destination.envelope, data)) {
    return letters_.give_back(letter);
  }
  ++leaving_;
  Request& request = new_send(communicator_, data, destination, SendMode::standard);
  request.observer = &letter;
  activate(context, request);
}

void Mailbox::listen() {
  receive_ = &new_receive(communicator_, View::of(inbox_.bytes_.get(), longest_letter),
                          {channel_of_letters(communicator_), any_source, Envelope::open_tag});
  receive_->observer = this;
  activate(communicator_.context(), *receive_);
}

void Mailbox::on_complete(const Request& receive) {
  receive_ = nullptr;
  received_ = receive.status;
  if (receive.error) received_.source = no_rank;
  if (received_.cancelled || !is_complete(turn_)) return;
  mark_active(turn_);
  communicator_.context().launch_later(turn_);
}

Advance Mailbox::advance(Status& /*status*/) {
  int letters = 0;
  try {
    for (; receive_ == nullptr && letters < letters_in_a_turn; ++letters) {
      read_letter();
      listen();
    }
    if (!reader_.on_turn() && receive_ != nullptr) return Advance::finished;
  } catch (...) {
    communicator_.context().keep_failure(std::current_exception());
    if (receive_ == nullptr) listen();
  }
  return letters != 0 ? Advance::moved : Advance::stalled;
}

// One that is too long, or from no rank of the window, is dropped.
void Mailbox::read_letter() {
  if (!is_peer(communicator_, received_.source)) return;
  reader_.on_letter(received_.source, static_cast<Letter::Kind>(int{received_.tag}),
                    {inbox_.bytes_.get(), received_.bytes});
}

}  // namespace weft::impl::rma

#include "core/lending/post.hpp"

#include <string>
#include <string_view>

#include "core/lending/home.hpp"

namespace weft::impl::lending {
namespace {

/// A letter's text follows it, or a receipt's cause of failure.
struct Heading {
  OfficeKey office = 0;
  Reference reference = 0;
  Errc failure = Errc::none;
  std::uint8_t is_receipt = 0;
  std::uint8_t frees_buffers = 0;
  std::uint8_t is_final = 0;
  remote::Route route{};
};

constexpr std::uint32_t unlabelled = 0;
constexpr std::uint32_t label_of(Reference reference) {
  return static_cast<std::uint32_t>(reference) | 1U << 31;
}

Receipt read_receipt(const Heading& heading, std::span<const std::byte> cause) {
  Receipt receipt{heading.frees_buffers != 0, heading.is_final != 0, heading.route};
  if (heading.failure != Errc::none) {
    const std::string text{reinterpret_cast<const char*>(cause.data()), cause.size()};
    receipt.error = std::make_exception_ptr(Error{heading.failure, text});
  }
  return receipt;
}

}  // namespace

// Like the runtime, it is never destroyed.
Post& Post::get() {
  static Post& post = *[] {
    auto* const made = new Post;
    remote_access().set_letter_box(*made);
    home().messenger().add_listener(*made);
    return made;
  }();
  return post;
}

void Post::send(Process to, OfficeKey office, std::span<const std::byte> text,
                Correspondent& sender, Addressee addressee) {
  const Reference reference = ++last_reference_;
  LetterWriter letter;
  letter.write(Heading{office, reference});
  letter.append(text);
  if (addressee == Addressee::doubtful) {
    dispatch(to, letter, label_of(reference), remote::Until::applied);
    unconfirmed_[label_of(reference)] = reference;
  } else {
    dispatch(to, letter, unlabelled, remote::Until::sent);
  }
  awaited_[reference] = {to, &sender};
}

void Post::answer(const ReturnAddress& to, const Receipt& receipt) {
  Heading heading{.reference = to.reference,
                  .is_receipt = 1,
                  .frees_buffers = static_cast<std::uint8_t>(receipt.frees_buffers),
                  .is_final = static_cast<std::uint8_t>(receipt.is_final),
                  .route = receipt.route};
  std::string cause;
  try {
    if (receipt.error) std::rethrow_exception(receipt.error);
  } catch (const Error& error) {
    heading.failure = error.code();
    cause = error.what();
  }
  LetterWriter letter;
  letter.write(heading);
  letter.append(std::as_bytes(std::span{cause}));
  dispatch(to.process, letter, unlabelled, remote::Until::sent);
}

void Post::dispatch(Process to, const LetterWriter& letter, std::uint32_t label,
                    remote::Until until) {
  const bool has_left =
      remote_access().send_letter(to, letter.bytes(), {*this, label, until}).is_complete;
  if (!has_left && leaving_++ == 0) service_.emplace(home());
  // A letter to this process itself waits for a poll, as does a link's backlog.
  if (!has_left || to == runtime().self) home().wake_other_threads();
}

void Post::on_ended(const remote::Ended& ended) {
  if (--leaving_ == 0) service_.reset();
  const auto letter = unconfirmed_.extract(ended.label);
  if (!ended.error) return;
  for (const Loss& loss : list_losses()) {
    if (home().messenger().loss_in(Group::range(loss.process, 1)))
      on_loss(loss.process, loss.error());
  }
  if (!letter) return;
  const Error refusal{Errc::argument,
                      "a descriptor is of another job: the rank that it names has exposed nothing"};
  deliver(letter.mapped(), {.error = std::make_exception_ptr(refusal)});
}

void Post::on_letter(Process from, std::span<const std::byte> bytes) {
  LetterReader letter{bytes};
  const auto heading = letter.read<Heading>();
  if (heading.is_receipt != 0) {
    return deliver(heading.reference, read_receipt(heading, letter.rest()));
  }
  const ReturnAddress sender{from, heading.reference};
  try {
    const auto office = offices_.find(heading.office);
    if (office == offices_.end()) {
      fail(Errc::request, "rank {} of the job no longer has this dispatcher", runtime().self);
    }
    office->second->on_letter(sender, letter);
  } catch (const Error&) {
    answer(sender, {.error = std::current_exception()});
  }
}

void Post::on_loss(Process process, const std::exception_ptr& error) {
  std::vector<Reference> unanswered;
  for (const auto& [reference, sent] : awaited_) {
    if (sent.to == process) unanswered.push_back(reference);
  }
  for (const Reference reference : unanswered) deliver(reference, {.error = error});
}

void Post::deliver(Reference reference, const Receipt& receipt) {
  const auto awaited = awaited_.find(reference);
  if (awaited == awaited_.end()) return;
  Correspondent& sender = *awaited->second.sender;
  if (receipt.is_final) awaited_.erase(awaited);
  sender.on_receipt(receipt);
}

}  // namespace weft::impl::lending

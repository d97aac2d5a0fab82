#include "zero_copy/receive_state.hpp"

#include <algorithm>

#include "zero_copy/dispatcher.hpp"
#include "zero_copy/home.hpp"
#include "zero_copy/registration.hpp"

namespace weft::impl::lending {

ReceiveState::ReceiveState(Dispatcher& dispatcher, const ReturnAddress& sender,
                           RendezvousRequest rts)
    : dispatcher_{dispatcher}, sender_{sender}, rts_{std::move(rts)} {
  if (rts_.is_broadcast() && head().origin != dispatcher.ranks().rank()) {
    children_ = dispatcher.children_under(head().origin);
  }
  for (const rma::Descriptor& lent : rts_.buffers) {
    landings_.push_back({.bytes = lent.length});
  }
}

void ReceiveState::begin() {
  if (head().kind == RendezvousRequest::Kind::batch) return queue([this] { handle_batch(); });
  try {
    handlers_ = &dispatcher_.handlers_for(head().type);
  } catch (const Error&) {
    own_error_ = std::current_exception();
  }
  if (own_error_ || !handlers_->post) return pull();
  run_users_code("post hook", &handlers_->post, &ReceiveState::pull);
}

void ReceiveState::queue(CallbackQueue::QueuedCallback callback) {
  job_state().contexts.callbacks().expect_more();
  dispatcher_.callbacks().add(std::move(callback));
}

std::exception_ptr ReceiveState::call(const char* role, const Hook& code, std::uint32_t action,
                                      std::span<const std::byte> arguments) {
  const auto failure = [&](std::string_view how) {
    return std::make_exception_ptr(
        Error{Errc::request, fmt::format("the {} of action {} on rank {} {}", role, action,
                                         dispatcher_.ranks().rank(), how)});
  };
  if (dispatcher_.is_closing()) {
    return failure("did not run, because its dispatcher has ended; call drain() before that");
  }
  try {
    result_.clear();
    code({head().origin, arguments, landings_, result_});
    return nullptr;
  } catch (const std::exception& error) {
    return failure(fmt::format("threw: {}", error.what()));
  } catch (...) {
    return failure("threw an exception of an unknown type");
  }
}

void ReceiveState::run_users_code(const char* role, const Hook* code,
                                  void (ReceiveState::*next)()) {
  queue([=, this] {
    if (code != nullptr) own_error_ = call(role, *code, head().type.id, rts_.arguments);
    const auto entered = home().enter();
    (this->*next)();
    home().wake_other_threads();
  });
}

void ReceiveState::handle_batch() {
  MessageReader entries{rts_.arguments};
  for (std::uint32_t index = 0;; ++index) {
    const BatchEntry& entry = take_from<BatchEntry>(entries)[0];
    const std::exception_ptr error =
        handle_entry(entry.type, take_from<std::byte>(entries, entry.argument_bytes));
    const bool is_last = entries.is_at_end();
    if (!error && !is_last && entry.is_awaited == 0) continue;
    const auto entered = home().enter();
    Rpc::get().answer(sender_,
                      {.is_final = is_last, .error = error, .index = index, .result = result_});
    if (!is_last) continue;
    dispatcher_.end_turn(*this);
    dispatcher_.retire(*this);
    return home().wake_other_threads();
  }
}

std::exception_ptr ReceiveState::handle_entry(const detail::ActionType& type,
                                              std::span<const std::byte> arguments) try {
  if (handlers_ == nullptr || handlers_->type != type) {
    const auto entered = home().enter();
    handlers_ = &dispatcher_.handlers_for(type);
  }
  const auto error =
      handlers_->post ? call("post hook", handlers_->post, type.id, arguments) : nullptr;
  return error ? error : call("handler", handlers_->run, type.id, arguments);
} catch (const Error&) {
  return std::current_exception();
}

void ReceiveState::pull() {
  pulls_ = 1;  // so that the last pull cannot end while this loop runs
  try {
    prepare_landings();
    for (std::size_t index = 0; index < exposures.size(); ++index) {
      const rma::Descriptor landing = exposures[index].descriptor();
      if (!remote_access().copy_between(landing, rts_.buffers[index], {*this}).is_complete) {
        ++pulls_;
      }
    }
  } catch (const Error&) {
    return on_ended({.error = std::current_exception()});
  }
  on_ended({});
}

void ReceiveState::prepare_landings() {
  try {
    if (!own_error_) return expose_landings();
  } catch (const Error&) {
    blame_pull(std::current_exception());
    exposures.clear();
  }
  if (!children_.empty()) expose_landings();
}

void ReceiveState::expose_landings() {
  for (detail::Landing& landing : landings_) {
    // What a hook chose may be why it failed, or may have been freed since.
    using Owner = detail::Landing::Owner;
    if (landing.owner == Owner::nobody_yet || (own_error_ && landing.owner == Owner::program)) {
      const std::size_t alignment = own_error_ ? 1 : handlers_->type.value_alignment;
      landing = {
          landing.bytes != 0 ? pool_allocate_unregistered(landing.bytes, alignment) : nullptr,
          landing.bytes, weft::Registration::on_first_use, Owner::weft};
    }
    exposures.push_back(expose_for_message({landing.data, landing.bytes}, landing.registration,
                                           rma::Permission::read | rma::Permission::write));
  }
}

void ReceiveState::blame_pull(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Error& cause) {
    own_error_ = std::make_exception_ptr(
        Error{cause.code(), fmt::format("rank {} could not pull the buffers of action {}: {}",
                                        dispatcher_.ranks().rank(), head().type.id, cause.what())});
  }
}

void ReceiveState::on_ended(const rma::Ended& ended) {
  if (ended.error && !std::exchange(lacks_data_, true)) blame_pull(ended.error);
  if (--pulls_ == 0) after_pull();
}

void ReceiveState::after_pull() {
  if (!landings_.empty()) Rpc::get().answer(sender_, {.is_final = false});
  if (!children_.empty() && !lacks_data_) return send_rts(rts_, children_, dispatcher_.key());
  exposures.clear();
  // A root's hook may have chosen the very memory that it lends.
  awaits_root_ =
      rts_.is_broadcast() && head().origin == dispatcher_.ranks().rank() && !landings_.empty();
  if (!awaits_root_) on_freed();
}

void ReceiveState::on_root_freed() {
  if (std::exchange(awaits_root_, false)) on_freed();
}

// The handler may change or keep the buffers, so the children have to be done with them.
void ReceiveState::on_freed() {
  run_users_code("handler", own_error_ ? nullptr : &handlers_->run, &ReceiveState::after_handler);
}

void ReceiveState::after_handler() {
  release_landings();
  note_failure(own_error_);
  is_handled_ = true;
  dispatcher_.end_turn(*this);
  on_all_handled();
}

void ReceiveState::on_all_handled() {
  if (!is_handled_ || awaits_acks()) return;
  Rpc::get().answer(sender_,
                    {.frees_buffers = landings_.empty(), .error = first_error, .result = result_});
  dispatcher_.retire(*this);
}

void ReceiveState::release_landings() {
  for (const detail::Landing& landing : landings_) {
    if (landing.owner == detail::Landing::Owner::weft && landing.data != nullptr)
      pool_release(landing.data);
  }
}

}  // namespace weft::impl::lending

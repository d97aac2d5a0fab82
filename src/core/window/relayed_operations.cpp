// Operations on memory that this process does not map: their route, and waiting for them.
#include <boost/container/small_vector.hpp>

#include "core/activation.hpp"
#include "core/window/relay.hpp"
#include "core/window/window.hpp"

namespace weft::impl::rma {
namespace {

// A transfer costs a system call or a frame, so in a flood the short ones are better batched.
constexpr std::size_t short_transfer = 2 << 10;
constexpr std::uint64_t transfers_before_batching = 2;
// In a dynamic window, a transfer first has to ask for a descriptor.
constexpr std::size_t worth_locating = 32 << 10;

constexpr const char* to_answer = "to answer one-sided operations";

}  // namespace

void Window::await_room(Channel& channel) {
  await([&] { return channel.has_room(); }, to_answer, channel.target());
}

Request* Window::relay(const Operation& operation, Rank rank, const View& there,
                       Tracking tracking) {
  Channel& channel = channel_to(rank);
  const std::optional<remote::Descriptor> descriptor = route_for(operation, rank, there);
  Request* request = nullptr;
  if (tracking == Tracking::request) {
    const auto entered = context().enter();
    request = &new_request(*communicator_, Request::Kind::compound);
    mark_active(*request);
  }
  try {
    if (descriptor) {
      await_room(channel);
      const auto entered = context().enter();
      channel.transfer(operation, *descriptor, request);
    } else {
      send_commands(channel, operation, there, request);
    }
  } catch (...) {
    const auto entered = context().enter();
    if (request != nullptr) context().messenger().requests().give_back(*request);
    throw;
  }
  return request;
}

/// The descriptor to transfer by, or nothing if the operation has to go as commands.
std::optional<remote::Descriptor> Window::route_for(const Operation& operation, Rank rank,
                                                    const View& there) {
  if (is_atomic(operation.verb) || !there.is_contiguous()) return {};
  Channel& channel = channel_to(rank);
  if (flavor_ != Flavor::dynamic) {
    if (there.size <= short_transfer &&
        channel.transfers_in_flight() >= transfers_before_batching) {
      return {};
    }
    return targets_[rank].descriptor.part(reinterpret_cast<std::uintptr_t>(there.base), there.size);
  }
  if (there.size < worth_locating) return {};
  remote::Descriptor found;
  send_pieces(channel, {.verb = Verb::locate, .result = View::of(&found, sizeof found)}, there,
              nullptr);
  await_answers(channel);
  return found.length == there.size ? std::optional{found} : std::nullopt;
}

// Only its owner knows what a dynamic window holds. It checks a command before it runs it, so an
// operation of several is checked beforehand, and one that fails changes nothing.
void Window::send_commands(Channel& channel, const Operation& operation, const View& there,
                           Request* request) {
  if (flavor_ == Flavor::dynamic) {
    await_room(channel);
    {
      const auto entered = context().enter();
      if (channel.add(operation, there, 0, Channel::Cutting::forbidden, request) != 0) return;
    }
    send_pieces(channel, {.verb = Verb::check}, there, nullptr);
    await_answers(channel);
    const auto entered = context().enter();
    if (const std::exception_ptr refusal = channel.take_error()) std::rethrow_exception(refusal);
  }
  send_pieces(channel, operation, there, request);
}

void Window::send_pieces(Channel& channel, const Operation& operation, const View& there,
                         Request* request) {
  for (std::size_t done = 0; done < there.size;) {
    await_room(channel);
    const auto entered = context().enter();
    done += channel.add(operation, there, done, Channel::Cutting::allowed, request);
  }
}

Channel& Window::channel_to(Rank rank) {
  std::atomic<Channel*>& channel = targets_[rank].channel;
  if (channel.load(std::memory_order_acquire) == nullptr) [[unlikely]] {
    const auto entered = context().enter();
    channel = &relay_->channel_to(rank);
  }
  return *channel.load(std::memory_order_relaxed);
}

void Window::await_answers(Channel& channel) {
  Channel::Mark mark;
  {
    const auto entered = context().enter();
    channel.dispatch();
    mark.batches = channel.mark(Completion::remote).batches;
  }
  await([&] { return channel.has_passed(mark); }, to_answer, channel.target());
}

std::exception_ptr Window::settle(Channel& channel, Completion completion) {
  Channel::Mark mark;
  {
    const auto entered = context().enter();
    channel.dispatch();
    mark = channel.mark(completion);
    if (channel.has_passed(mark)) return channel.take_error();
  }
  await([&] { return channel.has_passed(mark); }, to_answer, channel.target());
  const auto entered = context().enter();
  return channel.take_error();
}

std::exception_ptr Window::settle_all(Completion completion) {
  if (!relay_) return nullptr;
  boost::container::small_vector<Channel*, 32> busy;
  {
    const auto entered = context().enter();
    for (Channel* const channel : relay_->channels()) {
      channel->dispatch();
      if (channel->has_error() || !channel->has_passed(channel->mark(completion))) {
        busy.push_back(channel);
      }
    }
  }
  std::exception_ptr first;
  for (Channel* const channel : busy) {
    const std::exception_ptr refusal = settle(*channel, completion);
    if (!first) first = refusal;
  }
  return first;
}

// Another thread may perform commands on this rank's memory. The epochs order that with the
// caller's loads and stores only by way of other processes, which a race detector cannot follow.
void Window::order_with_server() {
  if (!relay_) return;
  const auto entered = context().enter();
}

// A notice stays behind commands by itself, but would overtake a transfer.
void Window::notify_when_transferred(Channel& channel, Verb notice) {
  await([&] { return channel.transfers_in_flight() == 0; }, to_answer, channel.target());
  const auto entered = context().enter();
  channel.notify(notice);
}

}  // namespace weft::impl::rma

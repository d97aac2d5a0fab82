#include "io/forwarding.hpp"

#include "comm/calls/messages.hpp"
#include "comm/job_state.hpp"
#include "io/peers.hpp"

namespace weft::impl::io {
namespace {

constexpr Rank server{0};
constexpr std::size_t longest_forwarded = 1 << 20;

/// A write's data follows it.
struct ForwardedCall {
  enum class Kind : std::uint64_t { read, write, size };

  Kind kind{};
  Offset offset = 0;
  std::uint64_t bytes = 0;
};

/// A `PackedError` follows it, or else a read's data.
struct ForwardedReply {
  std::uint64_t value = 0;
  std::uint64_t has_failed = 0;
};

void send_call(Communicator& communicator, const ForwardedCall& call) {
  await(begin_send(communicator, view_of(call), server, tags::forwarded_call));
}

}  // namespace

std::uint64_t ForwardedStorage::await_reply() {
  ForwardedReply reply;
  await(begin_receive(communicator_, view_of(reply), server, tags::forwarded_reply));
  if (reply.has_failed == 0) return reply.value;
  PackedError error;
  await(begin_receive(communicator_, view_of(error), server, tags::forwarded_reply));
  error.raise(communicator_, server);
}

std::size_t ForwardedStorage::read(Offset offset, std::span<std::byte> to) {
  const std::lock_guard lock{mutex_};
  for (std::size_t done = 0; done < to.size(); done += longest_forwarded) {
    const std::size_t bytes = std::min(to.size() - done, longest_forwarded);
    send_call(communicator_, {ForwardedCall::Kind::read, offset + done, bytes});
    const std::size_t got = await_reply();
    await(begin_receive(communicator_, View::of(&to[done], got), server, tags::forwarded_reply));
    if (got < bytes) return done + got;
  }
  return to.size();
}

void ForwardedStorage::write(Offset offset, std::span<const std::byte> from) {
  const std::lock_guard lock{mutex_};
  for (std::size_t done = 0; done < from.size(); done += longest_forwarded) {
    const std::size_t bytes = std::min(from.size() - done, longest_forwarded);
    send_call(communicator_, {ForwardedCall::Kind::write, offset + done, bytes});
    await(begin_send(communicator_, View::of(&from[done], bytes), server, tags::forwarded_data));
    await_reply();
  }
}

Offset ForwardedStorage::size() {
  const std::lock_guard lock{mutex_};
  send_call(communicator_, {ForwardedCall::Kind::size});
  return await_reply();
}

StorageServer::StorageServer(Communicator& communicator, Storage& storage)
    : communicator_{communicator},
      storage_{storage},
      buffer_{std::make_unique_for_overwrite<std::byte[]>(longest_forwarded)} {
  // Only a loss or the job's end gets through here, and the clients' waits fail on those too.
  thread_.submit([this] {
    attempt([&] {
      while (!is_stopping_) serve_next();
    });
  });
}

StorageServer::~StorageServer() {
  is_stopping_ = true;
  job_state().contexts.doorbell().ring_in_order();
}

void StorageServer::serve_next() {
  ForwardedCall call;
  Request& next = *begin_receive(communicator_, view_of(call), any_source, tags::forwarded_call);
  communicator_.context().wait_until([&] { return is_complete(next) || is_stopping_; });
  if (!is_complete(next)) cancel(next);
  const Status status = await(&next);
  if (status.cancelled) return;

  using enum ForwardedCall::Kind;
  const Rank client = status.source;
  const View data = View::of(buffer_.get(), call.bytes);
  if (call.kind == write) await(begin_receive(communicator_, data, client, tags::forwarded_data));
  ForwardedReply reply;
  const std::exception_ptr error = attempt([&] {
    if (call.kind == read) reply.value = storage_.read(call.offset, {data.base, call.bytes});
    if (call.kind == write) storage_.write(call.offset, {data.base, call.bytes});
    if (call.kind == size) reply.value = storage_.size();
  });
  reply.has_failed = error ? 1 : 0;

  const auto answer = [&](const View& bytes) {
    await(begin_send(communicator_, bytes, client, tags::forwarded_reply));
  };
  answer(view_of(reply));
  if (error) return answer(view_of(PackedError::of(error)));
  if (call.kind == read) answer(data.part(0, reply.value));
}

}  // namespace weft::impl::io

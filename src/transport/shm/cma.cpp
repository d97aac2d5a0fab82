#include "transport/shm/cma.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>

#include <cerrno>

namespace weft::impl {
namespace {

// A dead peer's id goes to another process once the kernel has gone round all ids, which takes far
// longer than this.
constexpr std::chrono::milliseconds verification_lasts{10};

// One call moves at most 2 GiB.
bool transfer(decltype(::process_vm_readv)* call, pid_t pid, RemoteAddress remote,
              std::span<const std::byte> local) {
  while (!local.empty()) {
    const iovec here{const_cast<std::byte*>(local.data()), local.size()};
    const iovec there{reinterpret_cast<void*>(remote), local.size()};
    const ssize_t moved = call(pid, &here, 1, &there, 1, 0);
    if (moved <= 0) return false;
    local = local.subspan(moved);
    remote += moved;
  }
  return true;
}

}  // namespace

Cma::Cma(const Node& node, bool enabled)
    : node_{node}, access_(node.members().size()), is_enabled_{enabled} {
  // Yama keeps siblings apart, unless they admit the descendants of their launcher.
  if (enabled && node.members().size() > 1) ::prctl(PR_SET_PTRACER, ::getppid());
}

Cma::Access& Cma::access_to(Process peer) {
  if (const std::optional<Rank> index = node_.members().rank_of(peer)) return access_[*index];
  const std::lock_guard lock{guests_mutex_};
  return guests_[peer];
}

void Cma::forget(Process peer) {
  const std::lock_guard lock{guests_mutex_};
  guests_.erase(peer);
}

bool Cma::is_allowed(Process peer) {
  const Access& access = access_to(peer);
  return access.verified_until.load() != Clock::time_point{} ? !access.is_denied : reaches(peer);
}

bool Cma::reaches(Process peer) {
  Access& access = access_to(peer);
  if (!is_enabled_ || access.is_denied) return false;
  const Clock::time_point now = Clock::now();
  if (now < access.verified_until.load()) return true;
  const Node::Member& member = node_.member(peer);
  std::uint64_t token = 0;
  transfer(::process_vm_readv, member.pid, member.token_address,
           as_writable_bytes(std::span{&token, 1}));
  access.is_denied = token != member.token;
  if (token == member.token) access.verified_until = now + verification_lasts;
  return token == member.token;
}

bool Cma::read(Process peer, RemoteAddress from, std::span<std::byte> to) {
  return reaches(peer) &&
         note(peer, transfer(::process_vm_readv, node_.member(peer).pid, from, to));
}

bool Cma::write(Process peer, RemoteAddress to, std::span<const std::byte> from) {
  return reaches(peer) &&
         note(peer, transfer(::process_vm_writev, node_.member(peer).pid, to, from));
}

bool Cma::note(Process peer, bool succeeded) {
  // EFAULT concerns one buffer, such as a device's mapping. Anything else will happen again.
  if (!succeeded && errno != EFAULT) access_to(peer).is_denied = true;
  return succeeded;
}

}  // namespace weft::impl

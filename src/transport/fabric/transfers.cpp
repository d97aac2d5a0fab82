#include "transport/fabric/transfers.hpp"

#include <rdma/fi_rma.h>

#include <algorithm>

namespace weft::impl {
namespace {

// Some providers claim no limit, yet count bytes in an int.
constexpr std::size_t longest_piece = 1 << 30;

class RegisteredExposure final : public Exposure {
 public:
  explicit RegisteredExposure(Registration registration) : registration_{std::move(registration)} {}
  [[nodiscard]] RemoteMemory where() const override { return registration_.where(); }

 private:
  Registration registration_;
};

}  // namespace

Transfers::Transfers(Endpoint& endpoint)
    : endpoint_{endpoint},
      piece_size_{std::min(endpoint.domain().info().ep_attr->max_msg_size, longest_piece)} {}

std::unique_ptr<Exposure> Transfers::expose(std::span<std::byte> memory, Rights rights) {
  Domain& domain = endpoint_.domain();
  if (!domain.device().has_remote_memory) return nullptr;
  const std::uint64_t access =
      (rights.read ? FI_REMOTE_READ : 0) | (rights.write ? FI_REMOTE_WRITE : 0);
  std::optional<Registration> registration =
      domain.register_memory(memory, access, endpoint_.receiver());
  return registration ? std::make_unique<RegisteredExposure>(std::move(*registration)) : nullptr;
}

bool Transfers::start(fi_addr_t peer, const RemoteTransfer& transfer) {
  Domain& domain = endpoint_.domain();
  if (!domain.device().has_remote_memory) return false;
  std::optional<Registration> registration = domain.register_local(
      transfer.local, transfer.direction == Direction::read ? FI_READ : FI_WRITE,
      endpoint_.transmitter());
  if (!registration) return false;
  Job& job = jobs_.take();
  job = {.peer = peer, .transfer = transfer, .registration = std::move(*registration)};
  if (!post(job)) waiting_.push(&job);
  return true;
}

bool Transfers::catch_up() {
  bool moved = false;
  // Each takes its turn, since the provider may have room for one peer and not for another.
  for (std::size_t turns = waiting_.size(); turns > 0; --turns) {
    Job& job = *waiting_.pop();
    if (post(job)) {
      moved = true;
    } else {
      waiting_.push(&job);
    }
  }
  while (!ended_.empty()) {
    Job& job = *ended_.pop();
    job.registration = {};
    job.transfer.observer->on_transferred(job.transfer.label, !job.has_failed);
    jobs_.give_back(job);
    moved = true;
  }
  return moved;
}

bool Transfers::post(Job& job) {
  while (job.posted < job.transfer.local.size() && !job.has_failed) {
    const ssize_t result = post_piece(job);
    if (result == -FI_EAGAIN) {
      endpoint_.note_refusal();
      return false;
    }
    job.has_failed = result != 0;
  }
  release(job);
  return true;
}

ssize_t Transfers::post_piece(Job& job) {
  const RemoteTransfer& transfer = job.transfer;
  const std::size_t size = std::min(piece_size_, transfer.local.size() - job.posted);
  const iovec local{transfer.local.data() + job.posted, size};
  const fi_rma_iov remote{transfer.remote.address + job.posted, size, transfer.remote.key};
  void* descriptor = job.registration.descriptor();
  Piece& piece = pieces_.take(*this);
  piece.job = &job;
  const fi_msg_rma message{&local, &descriptor, 1, job.peer, &remote, 1, piece.context()};
  // No order between writes and sends is asked of the provider, so a write ends only once it is in.
  const ssize_t result =
      transfer.direction == Direction::read
          ? ::fi_readmsg(endpoint_.transmitter(), &message, FI_COMPLETION)
          : ::fi_writemsg(endpoint_.transmitter(), &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
  if (result == 0) {
    job.posted += size;
    ++job.open;
  } else {
    pieces_.give_back(piece);
  }
  return result;
}

void Transfers::release(Job& job) {
  if (--job.open == 0) ended_.push(&job);
}

void Transfers::Piece::on_done(const fi_cq_tagged_entry& /*completion*/) {
  transfers.release(*job);
  transfers.pieces_.give_back(*this);
}

void Transfers::Piece::on_failed(int /*error*/) {
  job->has_failed = true;
  on_done({});
}

}  // namespace weft::impl

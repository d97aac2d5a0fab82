#include "transport/fabric/transfers.hpp"

#include <rdma/fi_rma.h>

#include <algorithm>

namespace weft::impl {
namespace {

// Some providers claim no limit, yet count bytes in an int.
constexpr std::size_t longest_piece = 1 << 30;

class RegisteredExposure : public Exposure {
 public:
  RegisteredExposure(RegistrationCache::Held region, const std::byte* start)
      : region_{std::move(region)}, start_{start} {}
  [[nodiscard]] RemoteMemory where() const override { return region_->where(start_); }

 private:
  RegistrationCache::Held region_;
  const std::byte* start_;
};

/// Lets other uses of the memory share its registration.
class ListedExposure final : public RegisteredExposure {
 public:
  ListedExposure(RegistrationCache& cache, const RegistrationCache::Held& region)
      : RegisteredExposure{region, region->memory.data()},
        cache_{cache},
        listing_{cache.list(region)} {}
  ~ListedExposure() override { cache_.unlist(listing_); }
  ListedExposure(const ListedExposure&) = delete;
  ListedExposure& operator=(const ListedExposure&) = delete;

 private:
  RegistrationCache& cache_;
  RegistrationCache::Listing listing_;
};

}  // namespace

Transfers::Transfers(Endpoint& endpoint, std::size_t cache_capacity)
    : endpoint_{endpoint},
      cache_{endpoint, cache_capacity},
      piece_size_{std::min(endpoint.domain().info().ep_attr->max_msg_size, longest_piece)} {}

std::unique_ptr<Exposure> Transfers::expose(std::span<std::byte> memory, Rights rights) {
  if (!endpoint_.domain().device().has_remote_memory) return nullptr;
  const std::uint64_t access =
      (rights.read ? FI_REMOTE_READ : 0) | (rights.write ? FI_REMOTE_WRITE : 0);
  if (RegistrationCache::Held region = cache_.find(memory, access)) {
    return std::make_unique<RegisteredExposure>(std::move(region), memory.data());
  }
  // For its owner's own transfers. Some devices grant that only on pages that can be written.
  const std::uint64_t local = (rights.read ? FI_WRITE : 0) | (rights.write ? FI_READ : 0);
  const RegistrationCache::Held region = cache_.make(memory, access, local);
  return region ? std::make_unique<ListedExposure>(cache_, region) : nullptr;
}

std::unique_ptr<Exposure> Transfers::expose(std::span<std::byte> memory, Direction use) {
  if (!endpoint_.domain().device().has_remote_memory) return nullptr;
  const std::uint64_t access = use == Direction::read ? FI_REMOTE_READ : FI_REMOTE_WRITE;
  RegistrationCache::Held region = cache_.find(memory, access);
  if (!region) region = cache_.make(memory, access);
  return region ? std::make_unique<RegisteredExposure>(std::move(region), memory.data()) : nullptr;
}

void Transfers::prepare(std::span<std::byte> memory) {
  if (endpoint_.domain().device().has_remote_memory) cache_.find(memory, FI_READ | FI_WRITE);
}

bool Transfers::start(fi_addr_t peer, const RemoteTransfer& transfer) {
  const Domain& domain = endpoint_.domain();
  if (!domain.device().has_remote_memory) return false;
  RegistrationCache::Held region;
  if (domain.registers_local()) {
    const std::uint64_t access = transfer.direction == Direction::read ? FI_READ : FI_WRITE;
    region = cache_.find(transfer.local, access);
    if (!region && transfer.may_register) region = cache_.make(transfer.local, access);
    if (!region) return false;
  }
  Job& job = jobs_.take();
  job = {.peer = peer, .transfer = transfer, .region = std::move(region)};
  ++unreported_;
  if (!post(job)) waiting_.push(&job);
  return true;
}

// A provider may never end what it has taken for a dead peer, so those jobs stay where they are.
void Transfers::abandon(fi_addr_t peer) {
  for (Job& job : jobs_.all()) {
    if (job.peer != peer) continue;
    job.has_failed = true;
    report(job);
  }
}

void Transfers::report(Job& job) {
  TransferObserver* const observer = std::exchange(job.transfer.observer, nullptr);
  if (observer == nullptr) return;
  --unreported_;
  observer->on_transferred(job.transfer.label, !job.has_failed);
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
    job.region.reset();
    report(job);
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
  void* descriptor = job.region ? job.region->registration.descriptor() : nullptr;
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

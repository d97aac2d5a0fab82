#include "transport/ofi/transfers.hpp"

#include <rdma/fi_rma.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "base/log.hpp"
#include "transport/ofi/bad_buffer.hpp"

namespace weft::impl {
namespace {

// Some providers claim no limit, yet count bytes in an int.
constexpr std::size_t longest_piece = 1 << 30;
// Checking a buffer would add a tenth to a shorter transfer, whose fault tcp reports.
constexpr std::size_t shortest_checked_transfer = 16 << 10;

void log_first_refusal(std::size_t size) {
  static std::atomic_flag is_logged;
  if (is_logged.test_and_set()) return;
  log_line("cannot pin {} bytes for the network, so such buffers are copied; raise ulimit -l",
           size);
}

/// What a transfer does to its local buffer.
Direction local_use(const RemoteTransfer& transfer) {
  return transfer.direction == Direction::read ? Direction::write : Direction::read;
}

class RegisteredExposure final : public Exposure {
 public:
  /// With a `cache`, other uses of the memory can share the registration.
  RegisteredExposure(RegistrationCache::Held region, ExposedBuffer buffer, ExposedBuffers& all,
                     RegistrationCache* cache = nullptr)
      : region_{std::move(region)}, buffer_{std::move(buffer)}, cache_{cache} {
    all.push_back(buffer_);
    if (cache_ != nullptr) listing_ = cache_->list(region_);
  }
  ~RegisteredExposure() override {
    if (cache_ != nullptr) cache_->unlist(listing_);
  }
  RegisteredExposure(const RegisteredExposure&) = delete;
  RegisteredExposure& operator=(const RegisteredExposure&) = delete;

  [[nodiscard]] RemoteMemory where() const override {
    return region_->where(buffer_.memory.data());
  }

 private:
  RegistrationCache::Held region_;
  ExposedBuffer buffer_;
  RegistrationCache* cache_;
  RegistrationCache::Listing listing_;
};

}  // namespace

Transfers::Transfers(OfiEndpoint& endpoint, std::size_t cache_capacity, Process self)
    : endpoint_{endpoint},
      self_{self},
      cache_{endpoint, cache_capacity},
      piece_size_{std::min(endpoint.domain().info().ep_attr->max_msg_size, longest_piece)} {}

std::unique_ptr<Exposure> Transfers::expose(std::span<std::byte> memory, Rights rights) {
  if (!endpoint_.domain().device().has_remote_memory) return nullptr;
  const std::uint64_t access =
      (rights.read ? FI_REMOTE_READ : 0) | (rights.write ? FI_REMOTE_WRITE : 0);
  const ExposedBuffer buffer{.memory = memory,
                             .use = rights.write ? Direction::write : Direction::read};
  if (RegistrationCache::Held region = cache_.find(memory, access)) {
    return std::make_unique<RegisteredExposure>(std::move(region), buffer, exposed_);
  }
  // Access for this process's own transfers. Some devices grant that only on pages that can be
  // written.
  const std::uint64_t local = (rights.read ? FI_WRITE : 0) | (rights.write ? FI_READ : 0);
  const RegistrationCache::Held region = make_region(memory, buffer.use, access, local);
  return region ? std::make_unique<RegisteredExposure>(region, buffer, exposed_, &cache_) : nullptr;
}

std::unique_ptr<Exposure> Transfers::expose(std::span<std::byte> memory, Direction use) {
  if (!endpoint_.domain().device().has_remote_memory) return nullptr;
  const std::uint64_t access = use == Direction::read ? FI_REMOTE_READ : FI_REMOTE_WRITE;
  RegistrationCache::Held region = cache_.find(memory, access);
  if (!region) region = make_region(memory, use, access);
  if (!region) return nullptr;
  return std::make_unique<RegisteredExposure>(std::move(region),
                                              ExposedBuffer{.memory = memory, .use = use}, lent_);
}

RegistrationCache::Held Transfers::make_region(std::span<std::byte> memory, Direction use,
                                               std::uint64_t access, std::uint64_t if_possible) {
  if (!passes_check(memory, use)) return nullptr;
  RegistrationCache::Held region = cache_.make(memory, access, if_possible);
  if (!region && !report_if_bad(memory, use)) log_first_refusal(memory.size());
  return region;
}

// A card checks a buffer as it pins it.
bool Transfers::passes_check(std::span<std::byte> memory, Direction use) {
  return endpoint_.domain().device().kind == Device::Kind::card || looks_usable(memory, use) ||
         !report_if_bad(memory, use);
}

// The caller falls back on packets. Their copy faults where it would in shared memory, and not at
// all if nobody touches the bad part, as may be the case in a window.
bool Transfers::report_if_bad(std::span<std::byte> memory, Direction use) {
  const std::optional<std::string> fault = MemoryMap{}.find_fault(memory, use);
  if (fault && std::exchange(last_reported_, memory.data()) != memory.data()) {
    log_line("rank {}: {}, so the network cannot use it", self_, *fault);
  }
  return fault.has_value();
}

std::optional<std::string> Transfers::find_fault(Buffers buffers) {
  const MemoryMap map;
  for (const Transfer& transfer : transfers_.all()) {
    if (!transfer.request.done) continue;
    if (auto fault = map.find_fault(transfer.request.local, local_use(transfer.request)))
      return fault;
  }
  const auto find_in = [&](const ExposedBuffers& list) -> std::optional<std::string> {
    for (const ExposedBuffer& buffer : list) {
      if (auto fault = map.find_fault(buffer.memory, buffer.use)) return fault;
    }
    return {};
  };
  std::optional<std::string> fault = find_in(lent_);
  return fault || buffers == Buffers::moving ? fault : find_in(exposed_);
}

void Transfers::prepare(std::span<std::byte> memory) {
  if (endpoint_.domain().device().has_remote_memory) cache_.find(memory, FI_READ | FI_WRITE);
}

bool Transfers::start(fi_addr_t peer, const RemoteTransfer& request) {
  const Domain& domain = endpoint_.domain();
  if (!domain.device().has_remote_memory) return false;
  RegistrationCache::Held region;
  if (domain.registers_local()) {
    const std::uint64_t access = request.direction == Direction::read ? FI_READ : FI_WRITE;
    region = cache_.find(request.local, access);
    if (!region && request.may_register) {
      region = make_region(request.local, local_use(request), access);
    }
    if (!region) return false;
  } else if ((request.local.size() >= shortest_checked_transfer ||
              domain.device().kind != Device::Kind::tcp) &&
             !passes_check(request.local, local_use(request))) {
    return false;
  }
  Transfer& transfer = transfers_.take();
  transfer = {.peer = peer, .request = request, .region = std::move(region)};
  ++unreported_;
  if (!post(transfer)) waiting_.push(&transfer);
  return true;
}

// A provider may never end what it has taken for a dead peer, so those transfers stay where they
// are.
void Transfers::abandon(fi_addr_t peer) {
  for (Transfer& transfer : transfers_.all()) {
    if (transfer.peer != peer) continue;
    transfer.has_failed = true;
    report(transfer);
  }
}

void Transfers::report(Transfer& transfer) {
  const Completion done = std::exchange(transfer.request.done, {});
  if (!done) return;
  --unreported_;
  done(!transfer.has_failed);
}

bool Transfers::catch_up() {
  bool moved = false;
  // Each transfer takes its turn, since the provider may have room for one peer and not for
  // another.
  for (std::size_t turns = waiting_.size(); turns > 0; --turns) {
    Transfer& transfer = *waiting_.pop();
    if (post(transfer)) {
      moved = true;
    } else {
      waiting_.push(&transfer);
    }
  }
  while (!ended_.empty()) {
    Transfer& transfer = *ended_.pop();
    transfer.region.reset();
    report(transfer);
    transfers_.give_back(transfer);
    moved = true;
  }
  return moved;
}

bool Transfers::post(Transfer& transfer) {
  while (transfer.posted < transfer.request.local.size() && !transfer.has_failed) {
    const ssize_t result = post_piece(transfer);
    if (result == -FI_EAGAIN) {
      endpoint_.note_refusal();
      return false;
    }
    transfer.has_failed = result != 0;
    if (result == -EFAULT) report_if_bad(transfer.request.local, local_use(transfer.request));
  }
  release(transfer);
  return true;
}

ssize_t Transfers::post_piece(Transfer& transfer) {
  const RemoteTransfer& request = transfer.request;
  const std::size_t size = std::min(piece_size_, request.local.size() - transfer.posted);
  const iovec local{request.local.data() + transfer.posted, size};
  const fi_rma_iov remote{request.remote.address + transfer.posted, size, request.remote.key};
  void* descriptor = transfer.region ? transfer.region->registration.descriptor() : nullptr;
  Piece& piece = pieces_.take(*this);
  piece.transfer = &transfer;
  const fi_msg_rma message{&local, &descriptor, 1, transfer.peer, &remote, 1, piece.context()};
  // No order between writes and sends is asked of the provider, so a write ends only on delivery.
  const ssize_t result =
      request.direction == Direction::read
          ? ::fi_readmsg(endpoint_.transmitter(), &message, FI_COMPLETION)
          : ::fi_writemsg(endpoint_.transmitter(), &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
  if (result == 0) {
    transfer.posted += size;
    ++transfer.open;
  } else {
    pieces_.give_back(piece);
  }
  return result;
}

void Transfers::release(Transfer& transfer) {
  failed_peer_ = transfer.has_failed ? std::optional{transfer.peer} : std::nullopt;
  failed_size_ = transfer.request.local.size();
  if (--transfer.open == 0) ended_.push(&transfer);
}

void Transfers::Piece::on_done(const fi_cq_tagged_entry& /*completion*/) {
  transfers.release(*transfer);
  transfers.pieces_.give_back(*this);
}

void Transfers::Piece::on_failed(int /*error*/) {
  transfer->has_failed = true;
  on_done({});
}

}  // namespace weft::impl

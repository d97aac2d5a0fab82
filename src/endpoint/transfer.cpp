#include "endpoint/transfer.hpp"

#include "trace/counters.hpp"
#include "transport/shm/node.hpp"

namespace weft::impl {
namespace {

// Every page that is touched through a mapping counts toward this process's resident memory too,
// by which batch systems end jobs. From this length on the kernel copies from the file instead.
constexpr std::size_t too_long_to_map = 64 << 20;

bool goes_through_file(const View& local) {
  return local.size >= too_long_to_map && local.is_contiguous();
}

}  // namespace

Router::Router(EndpointTable& endpoints) : endpoints_{endpoints} {
  if (endpoints.site().shares_memory) peer_memory_.emplace(endpoints.site().node->spans());
}

RemoteBuffer Router::describe(const View& buffer, const Endpoint& peer) {
  if (!buffer.is_contiguous() || buffer.size == 0) return {};
  const auto address = reinterpret_cast<RemoteAddress>(buffer.base);
  const std::optional<FileOffset> offset =
      peer.is_in_node() ? own_ranges_.offset_of({buffer.base, buffer.size}) : std::nullopt;
  if (offset) return {{address, *offset}, RemoteBuffer::Kind::mapped};
  return {{address}, RemoteBuffer::Kind::plain};
}

std::byte* Router::map(const Endpoint& peer, const RemoteBuffer& buffer, std::size_t size) {
  if (buffer.kind != RemoteBuffer::Kind::mapped || !peer.is_in_node() || !peer_memory_) {
    return nullptr;
  }
  if (deferred_.empty()) peer_memory_->trim();
  return peer_memory_->reach(buffer.memory.key, size);
}

Route Router::route_for(Endpoint& peer, const Transfer& transfer) {
  using enum RemoteBuffer::Kind;
  const View& local = transfer.local;
  const RemoteBuffer& remote = transfer.remote;
  if (remote.kind == mapped && peer.is_in_node() &&
      (local.size == 0 || goes_through_file(local) || map(peer, remote, local.size) != nullptr)) {
    return Route::mapped;
  }
  if (remote.kind == none || !local.is_contiguous()) return Route::packets;
  if (remote.kind == registered) return local.size != 0 ? Route::rdma : Route::packets;
  const bool has_address = remote.memory.address != 0;
  return has_address && transfer.may_use_cma && peer.connection().allows_cma() ? Route::cma
                                                                               : Route::packets;
}

Route Router::transfer(Endpoint& peer, const Transfer& transfer) {
  const Route route = route_for(peer, transfer);
  if (route != Route::cma || !transfer.may_be_assisted || !assisted_.may_ask(peer)) {
    return transfer_by(route, peer, transfer);
  }
  Transfer timed = transfer;
  timed.tuner = &work_tuner(peer);
  if (!timed.tuner->prefers_packets(transfer.local.size)) return transfer_by(route, peer, timed);
  assisted_.start(
      peer, {transfer.direction, transfer.local, transfer.remote.memory.address, transfer.done});
  return route;
}

Route Router::transfer_by(Route route, Endpoint& peer, const Transfer& transfer) {
  const View& local = transfer.local;
  if (route == Route::packets) return route;
  if (route == Route::rdma) {
    const RemoteTransfer rdma{transfer.direction,
                              transfer.remote.memory,
                              {local.base, local.size},
                              transfer.done,
                              transfer.may_register};
    return peer.connection().start(rdma) ? route : Route::packets;
  }

  Copy copy{transfer, route == Route::cma ? &peer.connection() : nullptr};
  if (route == Route::mapped) {
    tally(transfer.direction == Direction::read ? Total::mapped_read_bytes
                                                : Total::mapped_written_bytes,
          local.size);
    if (!goes_through_file(local)) copy.mapped = map(peer, transfer.remote, local.size);
  }
  const ThreadPool* const threads = endpoints_.site().thread_pool;
  if (transfer.done && local.size >= ThreadPool::worth_sharing && threads != nullptr &&
      threads->has_workers()) {
    deferred_.push_back(copy);
    endpoints_.defer(*this);
    return route;
  }
  copy.has_succeeded = make(copy, transfer.direction == Direction::read ? reader_ : writer_);
  if (!copy.has_succeeded) return Route::packets;
  end(copy);
  return route;
}

void Router::end(const Copy& copy) {
  const Transfer& transfer = copy.transfer;
  if (transfer.tuner != nullptr && copy.has_succeeded) {
    transfer.tuner->record_cma(transfer.local.size, copy.took);
  }
  transfer.done(copy.has_succeeded);
}

bool Router::make(Copy& copy, Copier& copier) const {
  const bool reads = copy.transfer.direction == Direction::read;
  const View& local = copy.transfer.local;
  const auto [address, offset] = copy.transfer.remote.memory;
  if (copy.mapped != nullptr) {
    const View remote = View::of(copy.mapped, local.size);
    if (copy.transfer.streams) {
      copier.stream(remote, local);
    } else {
      reads ? copier.copy(local, remote) : copier.copy(remote, local);
    }
    return true;
  }
  const std::span bytes{local.base, local.size};
  if (Connection* const cma = copy.connection) {
    const auto began = WorkTuner::Clock::now();
    const bool has_succeeded = reads ? cma->read(address, bytes) : cma->write(address, bytes);
    copy.took = WorkTuner::Clock::now() - began;
    return has_succeeded;
  }
  const SharedFile& file = endpoints_.site().node->file();
  return reads ? file.read(offset, bytes) : file.write(offset, bytes);
}

void Router::run_piece(std::size_t index) noexcept {
  Copier& copier = Copier::of_this_thread(Copier::For::this_core);
  deferred_[index].has_succeeded = make(deferred_[index], copier);
}

// The completions start no transfer.
void Router::run_deferred() {
  endpoints_.site().thread_pool->share(*this, deferred_.size());
  for (const Copy& copy : deferred_) end(copy);
  deferred_.clear();
}

}  // namespace weft::impl

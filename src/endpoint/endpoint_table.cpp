#include "endpoint/endpoint_table.hpp"

#include <algorithm>
#include <utility>

#include "endpoint/transfer.hpp"
#include "transport/shm/node.hpp"

namespace weft::impl {
namespace {

// Enough for all that a dead peer can have left in its connection, though live ones keep sending.
constexpr int polls_to_drain = 1024;

}  // namespace

EndpointTable::EndpointTable(std::unique_ptr<Transport> transport, const Site& site)
    : transport_{std::move(transport)}, site_{site}, router_{std::make_unique<Router>(*this)} {}

EndpointTable::~EndpointTable() = default;

Endpoint& EndpointTable::add(Process peer) {
  pages_.resize(std::max(pages_.size(), peer / page_size + 1));
  std::unique_ptr<Page>& page = pages_[peer / page_size];
  if (!page) page = std::make_unique<Page>();
  const bool is_in_node = site_.shares_memory && site_.node->contains(peer);
  auto endpoint = std::make_unique<Endpoint>(*this, peer, transport_->limits(peer), is_in_node);
  in_use_.push_back(endpoint.get());
  return *((*page)[peer % page_size] = std::move(endpoint));
}

bool EndpointTable::may_cut(const Header& header) const {
  const auto kind = static_cast<std::size_t>(header.kind);
  return kind < handlers_.size() && handlers_[kind].is_stream;
}

std::span<std::byte> EndpointTable::place_for(Process from, const Header& header) {
  Endpoint& endpoint = (*this)[from];
  if (endpoint.has_failed()) return {};
  const View place =
      handlers_[static_cast<std::size_t>(header.kind)].owner->place_for(endpoint, header);
  if (!place.is_contiguous()) return {};
  return {place.base, place.size};
}

bool EndpointTable::admits(Process from, const Header& header, Payload payload) {
  const auto kind = static_cast<std::size_t>(header.kind);
  return kind < handlers_.size() && handlers_[kind].owner != nullptr &&
         handlers_[kind].owner->admits((*this)[from], header, payload);
}

// An eager message is whole, and needs nothing more of a sender that has failed.
void EndpointTable::deliver(Process from, const Header& header, Payload payload) {
  Endpoint& endpoint = (*this)[from];
  if (endpoint.has_failed() && header.kind != PacketKind::eager) [[unlikely]] {
    return;
  }
  const Handler& handler = handlers_[static_cast<std::size_t>(header.kind)];
  handler.call(*handler.owner, endpoint, header, payload);
}

void EndpointTable::defer(DeferredWork& work) {
  if (!std::exchange(work.is_due_, true)) deferred_.push(&work);
}

bool EndpointTable::catch_up() {
  bool moved = watched_ != nullptr && watched_->watch();
  moved |= flush();
  if (deferred_.empty()) return moved;
  while (!deferred_.empty()) {
    DeferredWork& work = *deferred_.pop();
    work.is_due_ = false;
    work.run_deferred();
  }
  flush();
  return true;
}

bool EndpointTable::flush() {
  bool moved = false;
  // NOLINTNEXTLINE(modernize-loop-convert): a completion may add to the list
  for (std::size_t index = 0; index < busy_.size(); ++index) moved |= busy_[index]->flush();
  std::erase_if(busy_, [](Endpoint* endpoint) {
    endpoint->is_listed_as_busy_ = !endpoint->backlog_.is_empty();
    return !endpoint->is_listed_as_busy_;
  });
  return moved;
}

bool EndpointTable::is_quiet() const { return !has_own_work() && transport_->is_quiet(); }

bool EndpointTable::has_sent_all() const {
  return std::ranges::all_of(in_use_, [](const Endpoint* endpoint) {
    const Connection* const connection = endpoint->connection_.get();
    return processes().is_gone(endpoint->peer()) ||
           (endpoint->backlog_.is_empty() && (connection == nullptr || connection->is_delivered()));
  });
}

void EndpointTable::drain() {
  for (int polls = 0; polls < polls_to_drain && poll();) ++polls;
}

void EndpointTable::close(const Group& peers) {
  drain();
  for (const Process peer : peers.members()) {
    Endpoint& endpoint = (*this)[peer];
    endpoint.fail();
    endpoint.incoming_ = nullptr;
    transport_->forget(peer);
  }
}

void EndpointTable::accept_losses() {
  const std::vector<Loss> news = list_losses(losses_);
  drain();
  losses_ += news.size();
  for (const Loss& loss : news) (*this)[loss.process].fail();
  for (const Loss& loss : news) {
    for (FailureListener& listener : listeners_)
      listener.on_peer_failed(loss.process, loss.error());
  }
}

}  // namespace weft::impl

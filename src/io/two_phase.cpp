#include "io/two_phase.hpp"

#include "comm/calls/messages.hpp"
#include "comm/collective_state.hpp"
#include "comm/job.hpp"
#include "io/direct.hpp"
#include "io/peers.hpp"

namespace weft::impl::io {
namespace {

constexpr std::size_t aggregators_per_node = 4;
// A domain of this size stays in a core's own cache. A parallel file system asks for more.
constexpr std::size_t usual_domain = 256 << 10;
constexpr std::size_t largest_default_domain = 16 << 20;
// From here on, a run's system call costs less than passing its data to another rank.
constexpr std::size_t long_run = 64 << 10;
// An aggregator copies each byte three times, so a rank may as well sieve that much by itself.
constexpr std::size_t most_sieved_excess = 3;

// A round ends early where a rank has more runs than this, which bounds their lists.
constexpr std::size_t runs_per_round = 16 << 10;
// The two ends of a domain may each cut a run in three.
constexpr std::size_t longest_list = runs_per_round + 4;
constexpr std::size_t lists_at_once = 8;

std::span<StridedRun> room_for_runs(Scratch& scratch, std::size_t runs) {
  return {reinterpret_cast<StridedRun*>(scratch.reserve(runs * sizeof(StridedRun))), runs};
}

View view_of_runs(std::span<const StridedRun> runs) {
  return View::of(runs.data(), runs.size_bytes());
}

/// The nodes take turns, and each node's aggregators are spread over its ranks.
std::vector<Rank> choose_aggregators(const Placement& placement, int nodes, std::size_t count) {
  std::vector<int> counts(nodes);
  std::vector<std::pair<int, int>> turns;
  for (int turn = 0; turn < placement.widest() && turns.size() < count; ++turn) {
    for (int node = 0; node < nodes && turns.size() < count; ++node) {
      if (turn < placement.size_of(node)) turns.emplace_back(node, counts[node]++);
    }
  }
  std::vector<Rank> chosen;
  chosen.reserve(turns.size());
  for (const auto& [node, turn] : turns) {
    chosen.push_back(placement.rank_at(node, turn * placement.size_of(node) / counts[node]));
  }
  return chosen;
}

}  // namespace

/// One call's rounds. Every rank is a client, with a cursor that may be empty.
class TwoPhase::Exchange {
 public:
  Exchange(TwoPhase& owner, Direction direction, const Piece& piece, RunCursor& cursor)
      : owner_{owner},
        communicator_{owner.communicator_},
        is_write_{direction == Direction::write},
        memory_{piece.memory},
        cursor_{cursor} {
    for (const Share& share : owner.shares_) {
      if (share.extent.is_empty()) continue;
      next_ = {std::min(next_.begin, share.extent.begin), std::min(next_.end, share.horizon)};
      end_ = std::max(end_, share.extent.end);
    }
    const std::size_t capacity = std::min(owner.domain_size_, end_ - next_.begin);
    owner.reserve(capacity);
    if (!owner.is_aggregator()) return;
    staging_ = {owner.staging_.reserve(capacity), capacity};
    lists_ = room_for_runs(owner.received_runs_, lists_at_once * longest_list);
    owner.buffer_.assign({});
  }

  /// Gives the error of this rank's storage calls, after which it has only kept up the exchange.
  std::exception_ptr run() {
    for (Extent round; round.end < end_;) {
      round = begin_round();
      is_write_ ? write_round(own_domain_in(round)) : read_round(own_domain_in(round));
    }
    if (is_write_) {
      assemble();
      flush();
    }
    for (Posted& posted : posted_) posted.requests.await_all();
    transfers_.await_all();
    return error_;
  }

 private:
  /// A client's messages of one round.
  struct Posted {
    std::vector<StridedRun> runs;
    Requests requests;
  };
  /// A client's part in one domain.
  struct Part {
    Rank client;
    std::span<const StridedRun> runs;
    /// Packed and contiguous.
    View data;
  };

  // As a client.

  /// The ranks agree on each round while the one before it runs.
  Extent begin_round() {
    agreement_.await_all();
    const Offset first_domain = next_.begin / owner_.domain_size_;
    const Offset reach = (first_domain + owner_.aggregators_.size()) * owner_.domain_size_;
    const Extent round = next_.within({0, std::min(reach, end_)});
    post(round);
    if (round.end == end_) return round;
    next_ = {cursor_.offset(), cursor_.horizon()};
    agreement_.add(&begin_collective(
        communicator_, allreduce_in_place(view_of(next_), OperatorKind::min, Element::uint64)));
    return round;
  }

  void post(const Extent& round) {
    Posted& posted = posted_[rounds_++ % posted_.size()];
    posted.requests.await_all();
    posted.runs.clear();
    const Extent own = round.within(owner_.shares_[communicator_.rank()].extent);
    if (own.is_empty()) return;
    const std::size_t size = owner_.domain_size_;
    const Extent domains{own.begin / size, (own.end - 1) / size + 1};

    // All lists come first, since a vector that grows would move those that have been sent.
    std::size_t done = cursor_.taken();
    list_ends_.clear();
    for (Offset domain = domains.begin; domain < domains.end; ++domain) {
      const Offset limit = std::min(own.end, (domain + 1) * size);
      while (cursor_.offset() < limit) posted.runs.push_back(cursor_.take_before(limit));
      list_ends_.push_back(posted.runs.size());
    }
    std::size_t first = 0;
    for (Offset domain = domains.begin; const std::size_t end : list_ends_) {
      const auto runs = std::span{posted.runs}.subspan(first, end - first);
      const View data = memory_.part(done, packed_size(runs));
      post_to(owner_.aggregators_[domain++ % owner_.aggregators_.size()], runs, data, posted);
      done += data.size;
      first = end;
    }
  }

  void post_to(Rank aggregator, std::span<const StridedRun> runs, const View& data,
               Posted& posted) {
    if (aggregator == communicator_.rank()) {
      own_runs_ = runs;
      own_memory_ = data;
      return;
    }
    posted.requests.add(begin_send(communicator_, view_of_runs(runs), aggregator, tags::runs));
    if (runs.empty()) return;
    posted.requests.add(is_write_ ? begin_send(communicator_, data, aggregator, tags::data)
                                  : begin_receive(communicator_, data, aggregator, tags::data));
  }

  // As an aggregator.

  /// Empty for a rank that has none in this round.
  [[nodiscard]] Extent own_domain_in(const Extent& round) const {
    const std::size_t count = owner_.aggregators_.size();
    if (!owner_.is_aggregator()) return {};
    const Offset first = round.begin / owner_.domain_size_;
    const Offset own = first + (owner_.own_index_ + count - first % count) % count;
    return round.within({own * owner_.domain_size_, (own + 1) * owner_.domain_size_});
  }

  /// Writes the last round's domain. A network brings this round's data meanwhile. Within a node
  /// that is this rank's own work, which would only put off the write.
  void write_round(const Extent& domain) {
    assemble();
    if (!owner_.has_network_) flush();
    collect(domain);
    if (owner_.buffer_.range() != domain) flush();
  }

  /// The last round's data is still on its way as this domain is read.
  void read_round(const Extent& domain) {
    collect(domain);
    serve();
  }

  /// Takes the list of each client whose extent reaches into the domain.
  void collect(const Extent& domain) {
    domain_ = domain;
    if (domain.is_empty()) return;
    std::span<StridedRun> room = lists_;
    for (int rank = 0; rank < communicator_.size(); ++rank) {
      if (domain.within(owner_.shares_[rank].extent).is_empty()) continue;
      if (rank == communicator_.rank()) {
        add_part(Rank{rank}, own_runs_);
        continue;
      }
      if (room.size() < longest_list) {
        finish_parts();
        room = lists_;
      }
      const View list = view_of_runs(room.first(longest_list));
      const std::size_t runs =
          await(begin_receive(communicator_, list, Rank{rank}, tags::runs)).count<StridedRun>();
      add_part(Rank{rank}, room.first(runs));
      room = room.subspan(runs);
    }
  }

  void add_part(Rank client, std::span<const StridedRun> runs) {
    if (runs.empty()) return;
    const bool is_own = client == communicator_.rank();
    if (is_own && own_memory_.is_contiguous()) return parts_.push_back({client, runs, own_memory_});
    const std::size_t bytes = packed_size(runs);
    // Only clients that overlap can have more data than the domain.
    if (staged_ + bytes > staging_.size()) finish_parts();
    const View data = View::of(&staging_[std::exchange(staged_, staged_ + bytes)], bytes);
    parts_.push_back({client, runs, data});
    if (!is_write_) return;
    if (is_own) return copy(data, own_memory_);
    transfers_.add(begin_receive(communicator_, data, client, tags::data));
  }

  void finish_parts() { is_write_ ? assemble() : serve(); }

  void assemble() {
    if (parts_.empty()) return;
    CollectiveBuffer& buffer = owner_.buffer_;
    if (buffer.range() != domain_) {
      flush();
      buffer.assign(domain_);
    }
    transfers_.await_all();
    for (const Part& part : parts_) {
      scatter_runs(buffer.origin(), part.runs, part.data.base);
      buffer.cover(part.runs, 0);
    }
    parts_.clear();
    staged_ = 0;
  }

  void flush() {
    if (owner_.buffer_.range().is_empty()) return;
    access_storage(Direction::write, 0, [&](Offset offset, std::span<std::byte> bytes) {
      owner_.storage_.write(offset, bytes);
    });
    owner_.buffer_.assign({});
  }

  void serve() {
    if (parts_.empty()) return;
    CollectiveBuffer& buffer = owner_.buffer_;
    buffer.assign(domain_);
    for (const Part& part : parts_) buffer.cover(part.runs, longest_sieved_gap);
    access_storage(Direction::read, longest_sieved_gap,
                   [&](Offset offset, std::span<std::byte> to) {
                     if (owner_.storage_.read(offset, to) < to.size()) {
                       fail(Errc::io, "the file was cut short while it was being read");
                     }
                   });
    transfers_.await_all();
    for (const auto& [client, runs, data] : parts_) {
      gather_runs(data.base, buffer.origin(), runs);
      if (client != communicator_.rank()) {
        transfers_.add(begin_send(communicator_, data, client, tags::data));
      } else if (!own_memory_.is_contiguous()) {
        copy(own_memory_, data);
      }
    }
    parts_.clear();
    staged_ = 0;
  }

  void access_storage(Direction direction, std::size_t longest_gap, const auto& access) {
    if (error_) return;
    if (owner_.has_network_) leave_messages_to_engine();
    const CollectiveBuffer& buffer = owner_.buffer_;
    const StorageAccess observed{direction, buffer.covered().size()};
    error_ = attempt([&] {
      const auto lock = owner_.storage_.lock(buffer.covered(), direction);
      buffer.for_each_stretch(longest_gap, access);
    });
  }

  void leave_messages_to_engine() {
    poll();
    for (Posted& posted : posted_) posted.requests.leave_to_engine();
    transfers_.leave_to_engine();
    agreement_.leave_to_engine();
  }

  TwoPhase& owner_;
  Communicator& communicator_;
  bool is_write_;
  /// Where the last client's extent ends.
  Offset end_ = 0;
  /// The next round may span this much: from the lowest offset, to the nearest horizon.
  Extent next_{nowhere, nowhere};
  Requests agreement_;

  View memory_;
  RunCursor& cursor_;
  std::size_t rounds_ = 0;
  std::array<Posted, 2> posted_;
  std::vector<std::size_t> list_ends_;
  /// This rank's part in its own domain, which needs no message.
  std::span<const StridedRun> own_runs_;
  View own_memory_;

  Extent domain_;
  std::vector<Part> parts_;
  std::span<StridedRun> lists_;
  std::span<std::byte> staging_;
  std::size_t staged_ = 0;
  /// From and to the staging buffer.
  Requests transfers_;
  std::exception_ptr error_;
};

TwoPhase::TwoPhase(Communicator& communicator, Storage& storage, int nodes, std::size_t block_size)
    : communicator_{communicator},
      storage_{storage},
      nodes_{nodes},
      block_size_{std::min(block_size, largest_default_domain)},
      has_network_{has_network(communicator)} {}

void TwoPhase::set_hints(const Hints& hints) {
  hints_ = hints;
  if (hints.buffer_size == 0) hints_.buffer_size = std::max(usual_domain, block_size_);
  // A domain is whole stripes, so that no two aggregators contend for one.
  const std::size_t stripe = std::max<std::size_t>(hints.striping_unit, 1);
  domain_size_ = std::max(stripe, hints_.buffer_size / stripe * stripe);

  const std::size_t wanted = hints.aggregators == 0
                                 ? aggregators_per_node * nodes_
                                 : std::min<std::size_t>(hints.aggregators, communicator_.size());
  std::vector<Rank> chosen =
      choose_aggregators(communicator_.collective_state().placement, nodes_, wanted);
  if (chosen != aggregators_) reserved_ = 0;
  aggregators_ = std::move(chosen);
  own_index_ = std::ranges::find(aggregators_, communicator_.rank()) - aggregators_.begin();
}

// An aggregator that found no memory later would leave its clients waiting.
void TwoPhase::reserve(std::size_t capacity) {
  if (capacity <= reserved_) return;
  share_outcome(communicator_, attempt([&] {
                  if (!is_aggregator()) return;
                  staging_.reserve(capacity);
                  room_for_runs(received_runs_, lists_at_once * longest_list);
                  buffer_.assign({0, capacity});
                }));
  reserved_ = capacity;
}

Hints::Buffering TwoPhase::buffering_of(Direction direction) const {
  if (communicator_.size() == 1) return Hints::Buffering::disable;
  return direction == Direction::read ? hints_.reads : hints_.writes;
}

bool TwoPhase::wants_aggregators(Direction direction, const Piece& piece) const {
  const std::size_t bytes = piece.memory.size;
  if (bytes == 0 || !piece.view.is_ascending(piece.position, bytes)) return false;
  if (buffering_of(direction) == Hints::Buffering::enable) return true;
  if (std::min(piece.view.usual_run(), bytes) >= std::max(long_run, block_size_)) return false;
  // The ranks of one node share its page cache.
  return direction == Direction::write || has_network_ ||
         piece.view.extent_of(piece.position, bytes).size() / most_sieved_excess > bytes;
}

Piece TwoPhase::before_end_of_file(const Piece& piece) const {
  const Offset size = storage_.size();
  if (piece.view.extent_of(piece.position, piece.memory.size).end <= size) return piece;
  const std::size_t bytes = piece.view.bytes_before(size, piece.position, piece.memory.size);
  return part_of(piece, 0, bytes);
}

// Aggregators can make longer pieces only where two ranks' extents touch.
bool TwoPhase::is_worth_exchange(Direction direction) {
  std::vector<Extent>& extents = sorted_extents_;
  extents.clear();
  for (const Share& share : shares_) {
    if (!share.extent.is_empty()) extents.push_back(share.extent);
  }
  if (buffering_of(direction) == Hints::Buffering::enable) return !extents.empty();
  std::ranges::sort(extents, {}, &Extent::begin);
  const auto touch = [](const Extent& one, const Extent& next) { return next.begin <= one.end; };
  return std::ranges::adjacent_find(extents, touch) != extents.end();
}

void TwoPhase::swap_shares(const Share& own) {
  shares_.resize(communicator_.size());
  run_collective(communicator_,
                 {.kind = Collective::allgather,
                  .operands = {.input = {view_of(own)}, .output = {view_of(shares_.front())}}});
}

TwoPhase::Outcome TwoPhase::access(Direction direction, const Piece& piece, bool has_more) {
  Outcome outcome{.has_more = has_more};
  if (buffering_of(direction) == Hints::Buffering::disable) return outcome;

  const bool is_client = wants_aggregators(direction, piece);
  std::optional<RunCursor> cursor;
  const auto meet = [&] {
    Share share{.has_more = has_more};
    cursor.emplace(Piece{piece.view}, std::span<StridedRun>{});
    outcome.error = attempt([&] {
      if (!is_client) return;
      const Piece own = direction == Direction::read ? before_end_of_file(piece) : piece;
      outcome.bytes = own.memory.size;
      share.is_cut_short = outcome.bytes < piece.memory.size;
      if (outcome.bytes == 0) return;
      cursor.emplace(own, room_for_runs(own_runs_, runs_per_round));
      share.extent = piece.view.extent_of(piece.position, outcome.bytes);
      share.horizon = cursor->horizon();
    });
    swap_shares(share);
  };
  meet();
  // Until the ranks had met, one of them may still have been making the file longer.
  if (std::ranges::any_of(shares_, &Share::is_cut_short)) meet();
  outcome.has_more = std::ranges::any_of(shares_, &Share::has_more);
  if (!is_worth_exchange(direction)) return outcome;

  outcome.is_served = is_client;
  const std::exception_ptr error = attempt([&] {
    const std::exception_ptr own_error = Exchange{*this, direction, piece, *cursor}.run();
    share_outcome(communicator_, own_error);
  });
  if (!outcome.error) outcome.error = error;
  return outcome;
}

}  // namespace weft::impl::io

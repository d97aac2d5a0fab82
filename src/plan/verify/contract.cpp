#include "plan/verify/contract.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace weft::impl {
namespace {

using enum Collective;

std::vector<std::size_t> starts_of(std::span<const Bytes> sizes) {
  std::vector<std::size_t> starts{0};
  for (const Bytes size : sizes) starts.push_back(starts.back() + size);
  return starts;
}

std::vector<int> listed(Members members) {
  std::vector<int> ranks(members.count);
  std::iota(ranks.begin(), ranks.end(), members.first);
  return ranks;
}

// The destination's block, in the sender's order, that arrives as the receiver's block `index`.
int matching_block(const TeamInfo& sender, const TeamInfo& receiver, int index) {
  if (receiver.is_grid) return index ^ 1;
  const auto earlier = receiver.sources.first(index);
  auto repeats = std::count(earlier.begin(), earlier.end(), sender.self);
  for (int block = 0; block < std::ssize(sender.destinations); ++block) {
    if (sender.destinations[block] == receiver.self && repeats-- == 0) return block;
  }
  fail(Errc::topology, "rank {} lists rank {} as a source more often than it is a destination",
       int{receiver.self}, int{sender.self});
}

// Writes the contract of one rank.
class Author {
 public:
  Author(std::span<const Participant> ranks, int self, std::size_t length)
      : ranks_{ranks},
        call_{ranks[self].call},
        team_info_{ranks[self].team_info},
        self_{self},
        size_{team_info_.size},
        length_{length} {}

  Contract write() && {
    switch (call_.kind) {
      case barrier:
      case fanin:
        if (call_.kind == barrier || is_root()) contract_.awaited = listed({0, size_});
        break;
      case fanout:
        contract_.awaited = {call_.root};
        break;
      case bcast:
        write_bcast();
        break;
      case reduce:
        write_reduction({0, is_root() ? size_ : 0});
        break;
      case allreduce:
        write_reduction({0, size_});
        contract_.has_same_bits = true;
        break;
      case scan:
        write_reduction({0, self_ + 1});
        break;
      case exscan:
        write_reduction({0, self_});
        break;
      case reduce_scatter_block:
        write_reduce_scatter_block();
        break;
      case reduce_scatter:
        write_reduce_scatter();
        break;
      case gather:
      case gatherv:
        write_gather(is_root());
        break;
      case allgather:
      case allgatherv:
        write_gather(true);
        break;
      case scatter:
      case scatterv:
        write_scatter();
        break;
      case alltoall:
      case alltoallv:
        write_alltoall();
        break;
      case neighbor_allgather:
      case neighbor_allgatherv:
        write_neighbors(false);
        break;
      case neighbor_alltoall:
      case neighbor_alltoallv:
        write_neighbors(true);
        break;
    }
    return std::move(contract_);
  }

 private:
  [[nodiscard]] bool is_root() const { return self_ == call_.root; }

  [[nodiscard]] std::vector<std::size_t> blocks(std::span<const Bytes> sizes,
                                                std::size_t count) const {
    if (has_equal_blocks(call_.kind)) return starts_of(std::vector(count, Bytes{length_}));
    if (sizes.size() < count) {
      fail(Errc::count, "rank {} gives {} sizes for {} blocks", self_, sizes.size(), count);
    }
    return starts_of(sizes.first(count));
  }

  void has_output(std::size_t count) {
    contract_.output_starts = blocks(call_.output_sizes, count);
  }

  void contributes_input(std::size_t count) {
    contract_.input_starts = blocks(call_.input_sizes, count);
    contract_.given = {Space::input, 0, contract_.input_starts.back()};
  }

  void contributes_output(Members held) {
    const auto& starts = contract_.output_starts;
    contract_.given = {Space::output, starts[held.first], starts[held.end()] - starts[held.first]};
  }

  // These blocks of output in place, else as many of input.
  void contributes(Members held) {
    if (call_.in_place) {
      contributes_output(held);
    } else {
      contributes_input(held.count);
    }
  }

  // Output block `block` comes from block `source_block` of the contributions of `sources`.
  void expect(int block, Members sources, int source_block = 0) {
    const Call& theirs = ranks_[sources.first].call;
    const bool is_in_output = theirs.in_place && theirs.kind == alltoallv;
    std::size_t position = source_block * length_;
    if (!has_equal_blocks(call_.kind)) {
      const auto sizes =
          (is_in_output ? theirs.output_sizes : theirs.input_sizes).first(source_block);
      position = std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
    }
    const auto& starts = contract_.output_starts;
    contract_.results.push_back(
        {starts[block], starts[block + 1] - starts[block], listed(sources), position});
  }

  void write_bcast() {
    has_output(1);
    if (is_root()) {
      contributes_output({0, 1});
    } else {
      expect(0, {call_.root, 1});
    }
  }

  void write_reduction(Members sources) {
    if (call_.in_place || sources.count > 0) has_output(1);
    contributes({0, 1});
    if (sources.count > 0) expect(0, sources);
  }

  void write_reduce_scatter_block() {
    has_output(call_.in_place ? size_ : 1);
    contributes({0, size_});
    expect(0, {0, size_}, self_);
  }

  void write_reduce_scatter() {
    const auto starts = starts_of(call_.shares);
    const std::size_t share = call_.shares[self_];
    contract_.output_starts.push_back(call_.in_place ? starts.back() : share);
    if (!call_.in_place) contract_.input_starts.push_back(starts.back());
    contract_.given = {call_.in_place ? Space::output : Space::input, 0, starts.back()};
    contract_.results.push_back({0, share, listed({0, size_}), starts[self_]});
  }

  void write_gather(bool receives) {
    if (receives) has_output(size_);
    contributes({self_, 1});
    for (int rank = 0; receives && rank < size_; ++rank) {
      if (rank != self_ || !call_.in_place) expect(rank, {rank, 1});
    }
  }

  void write_scatter() {
    if (is_root()) contributes_input(size_);
    if (call_.in_place) return;
    has_output(1);
    expect(0, {call_.root, 1}, self_);
  }

  void write_alltoall() {
    has_output(size_);
    contributes({0, size_});
    for (int rank = 0; rank < size_; ++rank) expect(rank, {rank, 1}, self_);
  }

  void write_neighbors(bool has_block_for_each) {
    contributes_input(has_block_for_each ? team_info_.destinations.size() : 1);
    has_output(team_info_.sources.size());
    for (int index = 0; index < std::ssize(team_info_.sources); ++index) {
      const Rank source = team_info_.sources[index];
      if (source == no_rank) continue;
      expect(index, {source, 1},
             has_block_for_each ? matching_block(ranks_[source].team_info, team_info_, index) : 0);
    }
  }

  std::span<const Participant> ranks_;
  const Call& call_;
  const TeamInfo& team_info_;
  int self_;
  int size_;
  std::size_t length_;
  Contract contract_;
};

}  // namespace

Contract contract_of(std::span<const Participant> ranks, int rank, std::size_t length) {
  return Author{ranks, rank, length}.write();
}

}  // namespace weft::impl

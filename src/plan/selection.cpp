#include "plan/selection.hpp"

#include <algorithm>

#include "plan/blocks.hpp"
#include "plan/thresholds.hpp"

namespace weft::impl {
namespace {

using namespace threshold;

constexpr std::size_t short_slot = shape_of(BankRing::short_slots).slot_size;
constexpr std::size_t long_slot = shape_of(BankRing::long_slots).slot_size;
constexpr Cut whole{};

// Whole elements: about `wanted` bytes, at most `limit` unless one element is longer.
std::size_t fragment_of(const Facts& f, std::size_t wanted, std::size_t limit) {
  if (f.bytes <= std::min(wanted, limit)) return f.bytes;
  const std::size_t unit = cutting_unit(std::min(wanted, limit), f.element);
  return std::max<std::size_t>(1, std::min((wanted + unit - 1) / unit, limit / unit)) * unit;
}

Cut in_fragments(const Facts& f, std::size_t size) {
  return {BankRing::none, fragment_of(f, size, size)};
}

// For a plan that puts `blocks` blocks in a slot.
Cut on_bank(const Facts& f, std::size_t least_fragment, std::size_t blocks = 1) {
  if (f.bytes <= short_slot / blocks) return {BankRing::short_slots, f.bytes};
  const std::size_t even = (f.bytes + bank_fragments - 1) / bank_fragments;
  return {BankRing::long_slots, fragment_of(f, std::max(even, least_fragment), long_slot / blocks)};
}

bool fits_bank(const Facts& f) { return f.may_use_bank && f.element <= long_slot; }
bool is_single_copy(const Facts& f) { return f.prefers_single_copy && f.bytes >= single_copy_from; }
bool is_few(const Facts& f) { return f.ranks <= direct_ranks_up_to; }
bool is_flat(const Facts& f) { return f.ranks <= bank_flat_ranks_up_to; }

bool suits_ring(const Facts& f, std::size_t piece) {
  return f.ranks <= ring_ranks_up_to && piece >= ring_piece_from;
}

bool suits_shares(const Facts& f, Cut cut) {
  return cut.fragment_size / f.ranks >= std::max(bank_share_from, f.element);
}

// In each of these, the first line that applies decides.

Selection select_barrier(const Facts& f) {
  constexpr Cut counters{BankRing::short_slots};
  if (fits_bank(f) && is_flat(f)) return {"bank_flat", counters};
  if (fits_bank(f)) return {"bank_tree", counters, bank_tree_radix};
  return {"dissemination", whole};
}

Selection select_bcast(const Facts& f) {
  if (is_single_copy(f) && f.ranks <= single_copy_bcast_ranks_up_to) return {"knomial", whole};
  if (fits_bank(f)) return {"bank_flat", on_bank(f, bank_rooted_fragment_from)};
  if (f.bytes < long_from) return {"knomial", whole, short_tree_radix};
  if (!is_few(f) && suits_ring(f, f.bytes / f.ranks)) return {"scatter_ring", whole};
  return {"knomial", whole};
}

Selection select_reduce(const Facts& f) {
  if (fits_bank(f)) {
    const Cut rooted = on_bank(f, bank_rooted_fragment_from);
    const Cut shared = on_bank(f, bank_symmetric_fragment_from);
    if (rooted.ring == BankRing::short_slots) return {"bank_tree", rooted, bank_tree_radix};
    if (f.ranks >= bank_shared_reduce_ranks_from && suits_shares(f, shared)) {
      return {"bank_shares", shared};
    }
    return {"bank_tree", rooted};
  }
  if (f.bytes < long_from) return {"fanin", whole, short_tree_radix};
  if (is_few(f)) return {"fanin", in_fragments(f, pipeline_fragment)};
  return {"reduce_scatter_gather", in_fragments(f, reduction_fragment)};
}

Selection select_allreduce(const Facts& f) {
  if (fits_bank(f)) {
    const Cut shared = on_bank(f, bank_symmetric_fragment_from);
    if (f.ranks == 2) return {"bank_flat", shared};
    if (is_flat(f) && f.bytes <= bank_flat_allreduce_up_to) return {"bank_flat", shared};
    if (suits_shares(f, shared)) return {"bank_shares", shared};
    return {"bank_tree", on_bank(f, bank_rooted_fragment_from), bank_tree_radix};
  }
  if (f.bytes < long_from) return {"recursive_king", whole};
  return {"reduce_scatter_allgather", in_fragments(f, reduction_fragment)};
}

Selection select_scan(const Facts& f) {
  const Cut cut = in_fragments(f, pipeline_fragment);
  if (f.bytes / f.ranks >= chain_scan_share_from) return {"chain", cut};
  return {"recursive_doubling", cut};
}

Selection select_reduce_scatter_block(const Facts& f) {
  if (!is_few(f) && f.bytes < long_from / f.ranks) return {"recursive_king", whole};
  return {"direct", in_fragments(f, reduction_fragment)};
}

Selection select_reduce_scatter(const Facts& f) {
  if (!is_few(f) && f.bytes < long_from) return {"recursive_king", whole};
  return {"direct", whole};
}

Selection select_gather_or_scatter(const Facts& f) {
  if (!is_few(f) && f.bytes <= tree_gather_up_to) return {"knomial", whole, short_tree_radix};
  return {"direct", whole};
}

Selection select_allgather(const Facts& f) {
  if (is_single_copy(f)) return {"direct", whole};
  if (fits_bank(f) && !is_flat(f) && f.bytes <= bank_tree_allgather_up_to &&
      f.bytes <= long_slot / f.ranks) {
    return {"bank_tree", on_bank(f, f.bytes, f.ranks), bank_tree_radix};
  }
  if (fits_bank(f)) return {"bank_flat", on_bank(f, bank_symmetric_fragment_from)};
  if (is_few(f)) return {"direct", whole};
  if (suits_ring(f, f.bytes)) return {"ring", whole};
  return {"bruck", whole};
}

Selection select_allgatherv(const Facts& f) {
  if (f.prefers_single_copy || f.ranks <= direct_allgatherv_ranks_up_to) return {"direct", whole};
  if (f.ranks <= ring_ranks_up_to) return {"ring", whole};
  return {"direct", whole};
}

Selection select_alltoall(const Facts& f) {
  const std::size_t peers = f.ranks - 1;
  if (is_single_copy(f)) return {"direct", whole};
  if (fits_bank(f) && long_slot / peers >= std::min(f.bytes, bank_alltoall_room_from)) {
    return {"bank_flat", on_bank(f, bank_symmetric_fragment_from, peers)};
  }
  if (f.ranks >= bruck_alltoall_ranks_from && f.bytes <= bruck_alltoall_up_to) {
    return {"bruck", whole};
  }
  return {"direct", whole};
}

}  // namespace

Selection select(const Facts& facts) {
  switch (facts.kind) {
    using enum Collective;
    case barrier:
      return select_barrier(facts);
    case fanin:
    case fanout:
      return {"knomial", whole, short_tree_radix};
    case bcast:
      return select_bcast(facts);
    case reduce:
      return select_reduce(facts);
    case allreduce:
      return select_allreduce(facts);
    case scan:
    case exscan:
      return select_scan(facts);
    case reduce_scatter_block:
      return select_reduce_scatter_block(facts);
    case reduce_scatter:
      return select_reduce_scatter(facts);
    case gather:
    case scatter:
      return select_gather_or_scatter(facts);
    case allgather:
      return select_allgather(facts);
    case allgatherv:
      return select_allgatherv(facts);
    case alltoall:
      return select_alltoall(facts);
    default:
      return {"direct", whole};
  }
}

}  // namespace weft::impl

#include "mpi/group.hpp"

#include "comm/job.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

void check_rank(long rank, const Group& group) {
  if (rank < 0 || rank >= group.size()) {
    fail(MPI_ERR_RANK, "rank {} is not in a group of {}", rank, group.size());
  }
}

int rank_or_undefined(const Group& group, impl::Process process) {
  const std::optional<Rank> rank = group.rank_of(process);
  return rank ? int{*rank} : MPI_UNDEFINED;
}

using Range = int[3];

std::vector<Rank> ranks_in(const Group& group, int n, const Range* ranges) {
  std::vector<Rank> ranks;
  for (const auto& [first, last, stride] :
       array_of(ranges, not_negative(n, "n", MPI_ERR_ARG), "ranges")) {
    if (stride == 0 || (stride > 0 ? first > last : first < last)) {
      fail(MPI_ERR_ARG, "a stride of {} does not lead from rank {} to {}", stride, first, last);
    }
    for (long rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
      check_rank(rank, group);
      ranks.emplace_back(static_cast<int>(rank));
    }
    if (std::ssize(ranks) > group.size()) break;  // one is repeated, which the group will report
  }
  return ranks;
}

}  // namespace

MPI_Group create_group(impl::Group group, SessionPtr session) {
  if (group.size() == 0) return MPI_GROUP_EMPTY;
  return Group::table.add(std::make_shared<Group>(Group{std::move(group), std::move(session)}));
}

std::vector<Rank> ranks_of(const int* ranks, std::size_t count, Argument argument) {
  std::vector<Rank> converted;
  for (const int rank : array_of(ranks, count, argument)) converted.push_back(abi::to_rank(rank));
  return converted;
}

int compare(const impl::Group& first, const impl::Group& second) {
  if (first == second) return MPI_IDENT;
  return first.has_same_members(second) ? MPI_SIMILAR : MPI_UNEQUAL;
}

WEFT_MPI(MPI_Group_size, const Group& group, int& size) { size = group.size(); }

WEFT_MPI(MPI_Group_rank, const Group& group, int& rank) {
  rank = rank_or_undefined(group, impl::own_process());
}

WEFT_MPI(MPI_Group_translate_ranks, const Group& group1, int n, const int* ranks1,
         const Group& group2, int* ranks2) {
  const std::vector<Rank> from = ranks_of(ranks1, not_negative(n, "n", MPI_ERR_ARG), "ranks1");
  const std::span<int> to = array_of(ranks2, from.size(), "ranks2");
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i] != no_rank) check_rank(from[i], group1);
    to[i] = from[i] == no_rank ? MPI_PROC_NULL : rank_or_undefined(group2, group1[from[i]]);
  }
}

WEFT_MPI(MPI_Group_compare, const Group& group1, const Group& group2, int& result) {
  result = compare(group1, group2);
}

WEFT_MPI(MPI_Group_union, const Group& group1, const Group& group2, MPI_Group& newgroup) {
  newgroup =
      create_group(group1.united_with(group2), group1.session ? group1.session : group2.session);
}

WEFT_MPI(MPI_Group_intersection, const Group& group1, const Group& group2, MPI_Group& newgroup) {
  newgroup = create_group(group1.intersected_with(group2), group1.session);
}

WEFT_MPI(MPI_Group_difference, const Group& group1, const Group& group2, MPI_Group& newgroup) {
  newgroup = create_group(group1.without(group2), group1.session);
}

WEFT_MPI(MPI_Group_incl, const Group& group, int n, const int* ranks, MPI_Group& newgroup) {
  newgroup = create_group(
      group.including(ranks_of(ranks, not_negative(n, "n", MPI_ERR_ARG), "ranks")), group.session);
}

WEFT_MPI(MPI_Group_excl, const Group& group, int n, const int* ranks, MPI_Group& newgroup) {
  newgroup = create_group(
      group.excluding(ranks_of(ranks, not_negative(n, "n", MPI_ERR_ARG), "ranks")), group.session);
}

WEFT_MPI(MPI_Group_range_incl, const Group& group, int n, Range* ranges, MPI_Group& newgroup) {
  newgroup = create_group(group.including(ranks_in(group, n, ranges)), group.session);
}

WEFT_MPI(MPI_Group_range_excl, const Group& group, int n, Range* ranges, MPI_Group& newgroup) {
  newgroup = create_group(group.excluding(ranks_in(group, n, ranges)), group.session);
}

WEFT_MPI(MPI_Group_free, MPI_Group& group) {
  if (group != MPI_GROUP_EMPTY) Group::table.remove(group, "group");
  group = MPI_GROUP_NULL;
}

}  // namespace weft::mpi

#include "cli/mpiexec/values.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "process/cpus.hpp"

namespace weft::cli {
namespace {

int count_in(Given given, std::string_view text) {
  const int count = impl::parse_integer<int>(text).value_or(0);
  if (count < 1 || count > most_cluster_ranks) {
    refuse_flags("{} is '{}', but must be a whole number from 1 to {}", given[0], text,
                 most_cluster_ranks);
  }
  return count;
}

void ignore(MpiexecRequest& request, Given given) {
  request.foreign_flags.push_back({ForeignFlag::Owner::prrte, {given.begin(), given.end()}});
}

// A `%` of the user's is no placeholder.
std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char letter : text) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

}  // namespace

int count_in(Given given) { return count_in(given, given[1]); }

Cpus cpus_in(Given given, std::string_view list) {
  Cpus cpus;
  for (const std::string_view range : impl::split(list, ",+")) {
    const auto [from, to] = impl::split_range(range);
    const auto first = impl::parse_integer<int>(from);
    const auto last = impl::parse_integer<int>(to);
    if (!first || !last || *last < *first || std::cmp_greater_equal(*last, impl::CpuSet{}.size())) {
      refuse_flags("{} has '{}', which is no CPU and no range of them", given[0], range);
    }
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.push_back(cpu);
  }
  if (cpus.empty()) refuse_flags("{} names no CPU", given[0]);
  std::ranges::sort(cpus);
  return cpus;
}

void set_binding(MpiexecRequest& request, Given given) {
  constexpr std::array kinds{"none",    "user",    "core", "hwthread", "l1cache",
                             "l2cache", "l3cache", "numa", "socket",   "package"};
  const std::string value = impl::lower_case(given[1]);
  const std::string kind = value.substr(0, value.find(':'));
  const std::string detail = value.substr(std::min(kind.size() + 1, value.size()));
  if (std::ranges::count(kinds, kind) == 0) {
    refuse_flags("{} is '{}', but must be none, core or another part of the machine", given[0],
                 given[1]);
  }
  request.bind_to = kind;
  if (kind == "user") {
    for (const auto cpus : impl::split(detail, ",")) {
      request.cpus_by_rank.push_back(cpus_in(given, cpus));
    }
    if (request.cpus_by_rank.empty()) refuse_flags("{} names no CPU", given[0]);
  } else if ((kind == "core" || kind == "hwthread") && impl::parse_integer<int>(detail)) {
    request.cores_per_rank = count_in(given, detail);
    request.uses_threads = kind == "hwthread";
  }
}

void set_mapping(MpiexecRequest& request, Given given) {
  const std::string value = impl::lower_case(given[1]);
  const auto words = impl::split(value, ":,");
  std::span rest{words};
  if (rest.size() >= 3 && rest[0] == "ppr" && rest[2] != "core" && rest[2] != "hwthread") {
    (rest[2] == "node" ? request.ranks_per_host : request.ranks_per_socket) =
        count_in(given, rest[1]);
    rest = rest.subspan(3);
  }
  bool is_understood = true;
  for (const std::string_view word : rest) {
    if (word.starts_with("pe=")) {
      request.cores_per_rank = count_in(given, word.substr(3));
    } else if (word == "node") {
      request.is_cyclic = true;
    } else if (word == "hwthread" || word == "hwtcpus") {
      request.uses_threads = true;
    } else {
      is_understood &= word == "slot" || word == "core" || word == "oversubscribe";
    }
  }
  if (!is_understood) ignore(request, given);
}

void set_output(MpiexecRequest& request, Given given) {
  Streams& streams = request.job.streams;
  bool is_understood = true;
  for (const std::string_view option : impl::split(given[1], ",:")) {
    const std::size_t equals = option.find('=');
    const std::string name = impl::lower_case(option.substr(0, equals));
    const std::string value{option.substr(equals + 1)};
    if (name.starts_with("tag") || name == "rank") {
      streams.label = Streams::usual_label;
    } else if (name.starts_with("merge")) {
      streams.is_merged = true;
    } else if (name.starts_with("dir") && equals != std::string_view::npos) {
      send_output_to_folder(streams, value);
    } else if (name.starts_with("file") && equals != std::string_view::npos) {
      streams.out_file = as_pattern(value) + ".%r.out";
      streams.err_file = as_pattern(value) + ".%r.err";
    } else {
      is_understood &= name == "raw" || name == "nocopy";
    }
  }
  if (!is_understood) ignore(request, given);
}

void set_input(MpiexecRequest& request, Given given) {
  const auto rank = impl::parse_integer<int>(given[1]);
  if (given[1] == "all") return ignore(request, given);
  if (given[1] != "none" && rank.value_or(-1) < 0) {
    refuse_flags("{} is '{}', but must be a rank or none", given[0], given[1]);
  }
  request.job.streams.reader = rank;
}

void send_output_to_folder(Streams& streams, const std::string& folder) {
  streams.out_file = as_pattern(folder) + "/1/rank.%r/stdout";
  streams.err_file = as_pattern(folder) + "/1/rank.%r/stderr";
}

}  // namespace weft::cli

#include "cli/mpiexec/hosts.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "cli/launch/binding.hpp"
#include "cli/mpiexec/request.hpp"

namespace weft::cli {
namespace {

int sum_of_slots(int some, int more) {
  return some + std::min(more, most_cluster_ranks + 1 - some);
}

int slots_in(std::string_view entry, std::span<const std::string_view> options) {
  for (std::string_view option : options) {
    if (option.starts_with("slots=")) option.remove_prefix(option.find('=') + 1);
    if (option.find('=') != std::string_view::npos) continue;
    if (option == "*" || option == "auto") return static_cast<int>(available_cores().size());
    const int slots = impl::parse_integer<int>(option).value_or(0);
    if (slots < 1) refuse_flags("the slots in '{}' must be a whole number from 1", entry);
    return std::min(slots, most_cluster_ranks + 1);
  }
  return 1;
}

bool is_this_host(std::string_view name) {
  const auto short_form = [](std::string_view host) { return host.substr(0, host.find('.')); };
  const std::string own = impl::host_name();
  return name == "localhost" || name == "127.0.0.1" || short_form(name) == short_form(own);
}

}  // namespace

void HostList::add_entry(std::string_view entry) {
  const auto words = impl::split(entry.substr(0, entry.find('#')), ": \t\r");
  if (words.empty()) return;
  // A launcher would hand it to ssh as a flag.
  if (words.front().starts_with('-')) refuse_flags("'{}' is no name of a host", words.front());
  add({std::string{words.front()}, slots_in(entry, std::span{words}.subspan(1))});
}

void HostList::add_list(std::string_view list) {
  for (const std::string_view entry : impl::split(list, ",")) add_entry(entry);
}

void HostList::add_file(const std::string& path) {
  std::ifstream file{path};
  if (!file) impl::fail_system("cannot read the hosts in {}", path);
  for (std::string line; std::getline(file, line);) add_entry(line);
}

void HostList::add(HostSlots host) {
  if (hosts_.empty() || hosts_.back().name != host.name) {
    hosts_.push_back(std::move(host));
  } else {
    hosts_.back().slots = sum_of_slots(hosts_.back().slots, host.slots);
  }
}

int HostList::slots() const {
  int sum = 0;
  for (const HostSlots& host : hosts_) sum = sum_of_slots(sum, host.slots);
  return sum;
}

bool HostList::has_other_host() const {
  return !std::ranges::all_of(hosts_, is_this_host, &HostSlots::name);
}

HostList HostList::with_slots(int slots) const {
  HostList list;
  std::set<std::string_view> seen;
  for (const HostSlots& host : hosts_) {
    if (seen.insert(host.name).second) list.add({host.name, slots});
  }
  return list;
}

HostList HostList::filled_with(int ranks) const {
  HostList list;
  for (std::size_t turn = 0; ranks > 0; ++turn) {
    const HostSlots& host = hosts_[turn % hosts_.size()];
    list.add({host.name, std::min(host.slots, ranks)});
    ranks -= host.slots;
  }
  return list;
}

}  // namespace weft::cli

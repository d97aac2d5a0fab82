// Splitting communicators by the hardware that their ranks are bound to.
#include <strings.h>

#include <algorithm>
#include <array>

#include "comm/construction.hpp"
#include "comm/job.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "process/machine.hpp"

namespace weft::mpi {
namespace {

constexpr const char* resource_key = "mpi_hw_resource_type";
constexpr const char* shared_memory = "mpi_shared_memory";
constexpr std::string_view hwloc_scheme = "hwloc://";
/// From the outermost, on most machines.
constexpr std::array hardware_levels{"Package", "NUMANode", "L3Cache", "L2Cache",
                                     "L1Cache", "Core",     "PU"};

/// Nothing for an unknown resource, and where this process is not bound within one.
std::optional<int> own_index_among(std::string_view resource) {
  if (resource == shared_memory) return 0;
  if (resource.empty()) return std::nullopt;
  if (resource.starts_with(hwloc_scheme)) resource.remove_prefix(hwloc_scheme.size());
  for (const auto& [type, index] : impl::parts_around(impl::cpus_of(0))) {
    if (::strcasecmp(type.c_str(), std::string{resource}.c_str()) == 0) return index;
  }
  return std::nullopt;
}

impl::CommunicatorPtr split_by_node(impl::Communicator& all, bool takes_part, int key) {
  return impl::split(all, takes_part ? std::optional{impl::own_node_in(all)} : std::nullopt, key);
}

/// A rank that passes MPI_UNDEFINED cannot know what the others ask for. So there is always one
/// split of all ranks, and only those that stay may split again.
impl::CommunicatorPtr split_by(impl::Communicator& all, std::string_view resource, int key) {
  const std::optional<int> index = own_index_among(resource);
  const impl::CommunicatorPtr node = split_by_node(all, index.has_value(), key);
  return node && resource != shared_memory ? impl::split(*node, index, key) : node;
}

/// By the outermost level that parts the ranks. One that keeps them together does so on all.
impl::CommunicatorPtr split_unguided(impl::Communicator& all, int key, Info* info) {
  impl::CommunicatorPtr part = split_by_node(all, true, key);
  std::string resource = shared_memory;
  for (const char* const level : hardware_levels) {
    if (!part || part->size() < all.size()) break;
    resource = fmt::format("{}{}", hwloc_scheme, level);
    part = impl::split(*part, own_index_among(resource), key);
  }
  if (!part || part->size() == all.size()) return nullptr;
  if (info != nullptr) info->set(resource_key, resource);
  return part;
}

impl::CommunicatorPtr split_by_type(const Comm& comm, int split_type, int key, Info* info) {
  const auto hint = [&](const char* name) {
    return info != nullptr ? info->get(name).value_or("") : "";
  };
  impl::Communicator& all = comm.core();
  switch (split_type) {
    case MPI_UNDEFINED:
      return split_by_node(all, false, key);
    case MPI_COMM_TYPE_SHARED:
      return split_by_node(all, true, key);
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
      if (comm.session && hint("mpi_pset_name") == world_set) return impl::split(all, 0, key);
      if (comm.session && hint("mpi_pset_name") == self_set)
        return impl::split(all, all.rank(), key);
      [[fallthrough]];
    case MPI_COMM_TYPE_HW_GUIDED:
      return split_by(all, hint(resource_key), key);
    case MPI_COMM_TYPE_HW_UNGUIDED:
      return split_unguided(all, key, info);
    default:
      if (const char* const resource = abi::resource_of_split(split_type))
        return split_by(all, resource, key);
      fail(MPI_ERR_ARG, "split_type is {}, which is no kind of split", split_type);
  }
}

}  // namespace

WEFT_MPI(MPI_Comm_split_type, const Comm& comm, int split_type, int key, Info* info,
         MPI_Comm& newcomm) {
  newcomm = comm.adopt_child(split_by_type(comm, split_type, key, info), info);
}

WEFT_MPI(MPI_Get_hw_resource_info, MPI_Info& info) {
  const std::vector<impl::HardwarePart> parts = impl::parts_around(impl::cpus_of(0));
  Info::Entries entries{{shared_memory, "true"}};
  for (const char* const level : hardware_levels) {
    const bool is_within = std::ranges::count(parts, level, &impl::HardwarePart::type) != 0;
    entries.emplace_back(fmt::format("{}{}", hwloc_scheme, level), is_within ? "true" : "false");
  }
  info = create_info(std::move(entries));
}

}  // namespace weft::mpi

// What the commands ask of the network.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "process/launcher.hpp"
#include "transport/device.hpp"

namespace weft::cli {

/// Lists this host's network devices with what each can do, or says why there are none.
void print_devices();

/// Fails unless this host has each of these devices, which have commas between.
void require_devices(const std::string& names);

/// Whether Weft's own TCP can use them all.
bool are_interfaces(const std::string& names);

struct Finding {
  bool is_failure = false;
  std::string text;
};
using ReportFinding = std::function<void(std::string_view subject, const Finding&)>;

/// Tries the network between this rank and its neighbours. Every rank must call it, after
/// `publish_host` and a fence.
void check_network(impl::Launcher& launcher, std::uint64_t job_key, const ReportFinding& report);

// A build without libfabric has other answers to these two.
void print_fabric_devices();
std::vector<impl::Device> list_fabric_devices();

}  // namespace weft::cli

// What the commands ask of the network. A build without libfabric has other answers.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "process/launcher.hpp"

namespace weft::cli {

/// Lists this host's network devices with what each can do, or says why there are none.
void print_devices();

/// Fails unless this host has each of these devices, which have commas between.
void require_devices(const std::string& names);

struct Finding {
  bool is_failure = false;
  std::string text;
};
using ReportFinding = std::function<void(std::string_view subject, const Finding&)>;

/// Tries the network between this rank and its neighbours. Every rank must call it.
void check_network(impl::Launcher& launcher, std::uint64_t job_key, const ReportFinding& report);

}  // namespace weft::cli

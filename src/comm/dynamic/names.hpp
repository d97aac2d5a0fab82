// Published names of ports. They are kept by the launcher if it can, and else by their publishers,
// who answer the processes of this user on this host.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::impl {

struct ServiceName {
  std::string_view service;
  /// Processes of this host that give the same one see each other's names, whatever started them.
  /// Without one, a name is seen by the jobs that were started or spawned together.
  std::optional<std::string> scope;
};

// The first two throw `Errc::service`, and the last `Errc::name`.
void publish_name(const ServiceName& name, const std::string& port);
void unpublish_name(const ServiceName& name, const std::string& port);
std::string look_up_name(const ServiceName& name);

}  // namespace weft::impl

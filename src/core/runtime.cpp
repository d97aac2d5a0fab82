#include "core/runtime.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "boot/terms.hpp"
#include "transport/shm/shm_transport.hpp"

namespace weft::impl {
namespace {

/// The first process makes the node's file, and the others open it through that process.
Node join_node(Launcher& launcher) {
  const Process self = launcher.self();
  const Process leader{0};
  for (int process = 0; process < launcher.size(); ++process) {
    if (launcher.host_of(Process{process}) != launcher.host_of(leader)) {
      fail(Errc::unsupported, "ranks 0 and {} are on different hosts, and Weft runs on one",
           process);
    }
  }
  std::optional<SharedFile> file;
  if (self == leader) {
    file = SharedFile::create();
    launcher.publish("memory", file->path());
  }
  offer_terms(launcher);
  launcher.fence();
  accept_terms(launcher);
  if (!file) file = SharedFile::open(launcher.lookup(leader, "memory"));
  return Node{std::move(*file), Group::range(leader, launcher.size()), self};
}

}  // namespace

Runtime::Runtime(Launcher& joined)
    : launcher{joined},
      self{launcher.self()},
      node{join_node(launcher)},
      context{std::make_unique<ShmTransport>(node,
                                             settings().single_copy != Settings::SingleCopy::never),
              {.job_size = launcher.size(),
               .credit = settings().credit,
               .insist_on_single_copy = settings().single_copy == Settings::SingleCopy::always},
              node.member(self).doorbell} {
  context.patience().before_sleep = std::chrono::microseconds{settings().spin_microseconds};
}

}  // namespace weft::impl

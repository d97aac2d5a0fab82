#include "transport/ofi/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string>

#include "base/error.hpp"
#include "base/settings.hpp"

namespace weft::impl {
namespace {

/// Puts back the signal handlers that some providers' libraries replace as they start.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers() {
    for (int signal = 1; signal < count; ++signal) ::sigaction(signal, nullptr, &before_[signal]);
  }
  ~KeptSignalHandlers() {
    for (int signal = 1; signal < count; ++signal) {
      struct sigaction now{};
      ::sigaction(signal, nullptr, &now);
      if (now.sa_handler != before_[signal].sa_handler) {
        ::sigaction(signal, &before_[signal], nullptr);
      }
    }
  }
  KeptSignalHandlers(const KeptSignalHandlers&) = delete;
  KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;

 private:
  static constexpr int count = 32;
  std::array<struct sigaction, count> before_{};
};

void set_unless_given(const char* variable, const std::string& value) {
  ::setenv(variable, value.c_str(), 0);
}

// Providers take their tuning from the environment alone, and read it before one is chosen.
void tune_providers() {
  set_unless_given("IPATH_NO_BACKTRACE", "1");
  // The `sockets` provider's thread would otherwise spin for milliseconds, on a core that a rank
  // needs.
  set_unless_given("FI_SOCKETS_PE_WAITTIME", "0");
  // By default a new connection waits up to 10 ms for a rank that is polling.
  set_unless_given("FI_OFI_RXM_CM_PROGRESS_INTERVAL", "500");
  if (const auto [least, most] = settings().ports; least != 0) {
    set_unless_given("FI_TCP_PORT_LOW_RANGE", std::to_string(least));
    set_unless_given("FI_TCP_PORT_HIGH_RANGE", std::to_string(most));
  }
}

template <class Function>
Function* symbol(void* library, const char* name) {
  void* const address = ::dlsym(library, name);
  if (address == nullptr) fail(Errc::system, "libfabric.so.1 lacks {}", name);
  return reinterpret_cast<Function*>(address);
}

Libfabric load() {
  tune_providers();
  const KeptSignalHandlers kept;
  constexpr int mode = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  void* library = ::dlopen("libfabric.so.1", mode);
  if (library == nullptr) library = ::dlopen(LIBFABRIC_LIBRARY_DIR "/libfabric.so.1", mode);
  if (library == nullptr) {
    const std::string_view cause = ::dlerror();  // which is all that it tells
    fail(Errc::system, "cannot load libfabric, which messages over a network need: {}{}", cause,
         advice_for(cause.ends_with(std::strerror(EMFILE)) ? EMFILE : ENOMEM));
  }
  Libfabric functions{symbol<decltype(::fi_version)>(library, "fi_version"),
                      symbol<decltype(::fi_getinfo)>(library, "fi_getinfo"),
                      symbol<decltype(::fi_dupinfo)>(library, "fi_dupinfo"),
                      symbol<decltype(::fi_freeinfo)>(library, "fi_freeinfo"),
                      symbol<decltype(::fi_fabric)>(library, "fi_fabric"),
                      symbol<decltype(::fi_strerror)>(library, "fi_strerror")};
  functions.api_version = api_version_for(functions.version());
  // The first query loads the providers, so it too must run while the handlers are kept.
  fi_info* providers = nullptr;
  functions.getinfo(functions.api_version, nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr,
                    &providers);
  functions.freeinfo(providers);
  return functions;
}

}  // namespace

std::uint32_t api_version_for(std::uint32_t library_version) {
  constexpr std::uint32_t oldest = FI_VERSION(1, 11);
  // Below 1.18, efa leaves RDMA reads off on some cards and aborts on others. From 1.19 providers
  // read fields that the oldest headers which Weft builds with do not have.
  constexpr std::uint32_t newest = FI_VERSION(1, 18);
  if (library_version < oldest) {
    fail(Errc::unsupported, "libfabric is version {}.{}, and Weft needs {}.{} or later",
         FI_MAJOR(library_version), FI_MINOR(library_version), FI_MAJOR(oldest), FI_MINOR(oldest));
  }
  return std::min(library_version, newest);
}

// Over TCP, frames go straight into Weft's buffers. rxm's own would take 100 MB and more.
void tune_for_tcp() {
  set_unless_given("FI_OFI_RXM_BUFFER_SIZE", "1024");
  set_unless_given("FI_OFI_RXM_EAGER_LIMIT", std::to_string(tcp_frame_size));
}

void tune_for_size(int ranks) {
  if (ranks < 1024) set_unless_given("FI_UNIVERSE_SIZE", std::to_string(std::max(ranks, 16)));
}

const Libfabric& libfabric() {
  static const Libfabric functions = load();
  return functions;
}

std::string describe_fabric_error(long error) {
  return libfabric().strerror(static_cast<int>(error)) + advice_for(static_cast<int>(error));
}

void check_fabric(long result, std::string_view action) {
  if (result >= 0) return;
  fail(Errc::system, "libfabric cannot {}: {}", action, describe_fabric_error(-result));
}

}  // namespace weft::impl

// libfabric, loaded at its first use. All but these few of its functions are inline, and call
// through the objects that they are given.
#pragma once

#include <rdma/fabric.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace weft::impl {

struct Libfabric {
  decltype(::fi_version)* version;
  decltype(::fi_getinfo)* getinfo;
  decltype(::fi_dupinfo)* dupinfo;
  decltype(::fi_freeinfo)* freeinfo;
  decltype(::fi_fabric)* fabric;
  decltype(::fi_strerror)* strerror;
  std::uint32_t api_version = 0;
};

/// The version of the API to ask of a library: the newest that both it and Weft have. Fails for a
/// library that is too old.
std::uint32_t api_version_for(std::uint32_t library_version);

/// The longest frame over TCP: 64 KiB of payload and its headers.
inline constexpr std::size_t tcp_frame_size = (64 << 10) + 64;

/// Has effect only before the library is loaded. A job must call it on all ranks or on none, since
/// ranks that are tuned differently never connect.
void tune_for_tcp();

/// Likewise. Providers size their queues for 1024 peers, which some cards cannot give.
void tune_for_size(int ranks);

/// Fails where the library is not installed.
const Libfabric& libfabric();

/// With the limit to raise, if one may be the cause.
std::string describe_fabric_error(long error);
/// Fails for a negative result of libfabric, with "cannot ..." and the reason.
void check_fabric(long result, std::string_view action);

struct CloseFabricObject {
  template <class Object>
  void operator()(Object* object) const {
    ::fi_close(&object->fid);
  }
};
template <class Object>
using Owned = std::unique_ptr<Object, CloseFabricObject>;

/// Owns what `open` makes, which takes the place for it and returns a result of libfabric.
template <class Object, class Open>
Owned<Object> open_owned(std::string_view action, const Open& open) {
  Object* object = nullptr;
  check_fabric(open(&object), action);
  return Owned<Object>{object};
}

}  // namespace weft::impl

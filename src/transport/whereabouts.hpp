// How a process of another job reaches this host. Such jobs have agreed on no network, so each
// listens at all of its host's addresses, and the caller picks one.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft::impl {

/// So that a port's name fits in `MPI_MAX_PORT_NAME`.
inline constexpr std::size_t longest_whereabouts = 207;

/// One word, without a slash: a hash of the network stack and the best addresses, with commas
/// between.
std::string own_whereabouts();

/// For `SocketAddress`, which opens nothing for it if the word was malformed.
std::string address_at(std::string_view whereabouts, int port);

}  // namespace weft::impl

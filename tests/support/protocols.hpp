// A process's protocols on one transport, as a context has them, with no lock and no engine.
#pragma once

#include "endpoint/message_layer.hpp"
#include "p2p/point_to_point.hpp"
#include "rma/access.hpp"

namespace weft::test {

struct Protocols {
  static constexpr std::size_t credit = 4096;

  Protocols(std::unique_ptr<impl::Transport> transport, const impl::Site& site)
      : endpoints{std::move(transport), site} {}

  bool poll() { return endpoints.poll(); }

  impl::EndpointTable endpoints;
  impl::PointToPoint p2p{endpoints, {.credit = credit}};
  impl::MessageLayer messages{endpoints};
  impl::rma::Access rma{endpoints};
};

}  // namespace weft::test

#include "base/error.hpp"
#include "runtime/network.hpp"

namespace weft::impl {

std::unique_ptr<Network> open_network(Launcher& /*launcher*/, Doorbell& /*doorbell*/) {
  fail(Errc::unsupported,
       "this job needs a network, but this Weft was built without libfabric: run it on one host, "
       "or build Weft with -DWEFT_WITH_LIBFABRIC=ON");
}

}  // namespace weft::impl

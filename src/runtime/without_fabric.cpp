#include "base/error.hpp"
#include "runtime/network.hpp"

namespace weft::impl {

bool fabric_offers_card(int /*ranks*/) { return false; }

std::unique_ptr<Network> open_fabric(Launcher& /*launcher*/, Doorbell& /*doorbell*/,
                                     bool /*is_for_tcp*/) {
  fail(Errc::unsupported,
       "FI_PROVIDER or a setting asks for libfabric, but this Weft was built without it: unset "
       "that, "
       "or build Weft with -DWEFT_WITH_LIBFABRIC=ON");
}

}  // namespace weft::impl

// A transfer between two other processes is made by one of them, at the request of a third. These
// need the home context entered.
#pragma once

#include "zero_copy/message_layer.hpp"

namespace weft::impl::lending {

/// From now on this process makes such transfers from and to its own exposures.
void serve_third_parties();

/// `maker` owns one of the two exposures. A single ack says how the transfer ended.
void ask_for_transfer(Process maker, const rma::Descriptor& to, const rma::Descriptor& from,
                      AckHandler& asker);

}  // namespace weft::impl::lending

// A transfer between two other processes is made by one of them, at the request of a third. These
// need the home context entered.
#pragma once

#include "core/lending/post.hpp"

namespace weft::impl::lending {

/// From now on this process makes such transfers from and to its own exposures.
void open_relay();

/// `maker` owns one of the two. The one receipt says how it ended.
void ask_for_transfer(Process maker, const remote::Descriptor& to, const remote::Descriptor& from,
                      Correspondent& asker);

}  // namespace weft::impl::lending

// Which collectives go to the network card. All ranks decide alike.
#pragma once

#include "comm/calls/collectives.hpp"

namespace weft::impl {

/// Set at start-up if every context of every rank has a card.
inline bool job_has_cards = false;

/// For a job that has cards. Logs each kind of call that the cards leave to the other executors.
Offload offload_for(const Communicator& communicator, const CollectiveCall& given,
                    const Call& call);

}  // namespace weft::impl

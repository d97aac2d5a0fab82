// Which collectives go to the network card. All ranks decide alike.
#pragma once

#include "core/collectives.hpp"

namespace weft::impl {

/// Set at start-up if every context of every rank has a card.
inline bool job_has_cards = false;

/// For a job that has cards. It logs each kind of call that they leave to the other executors.
Offload offload_for(const Communicator& communicator, const CollectiveCall& given,
                    const Call& call);

}  // namespace weft::impl

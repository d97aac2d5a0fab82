// Making communicators. Each call is collective over the parent unless noted, and gives null to a
// rank that is not in the result. All take intercommunicators too, with MPI's meaning.
#pragma once

#include <optional>

#include "comm/communicator.hpp"

namespace weft::impl {

struct Request;

/// A communicator that may be used once `request` is complete.
struct PendingCommunicator {
  CommunicatorPtr communicator;
  Request* request;
};

/// A bank makes collectives faster, but the first of them takes some microseconds to map a new one.
enum class Banks : bool { none, wanted };

[[nodiscard]] PendingCommunicator start_duplicate(Communicator& parent);
CommunicatorPtr duplicate(Communicator& parent, Banks banks = Banks::wanted);

/// Ranks of equal colour end up together, ordered by key and then by their rank in `parent`.
CommunicatorPtr split(Communicator& parent, std::optional<int> colour, int key);

/// Ranks may pass different groups, as long as those are disjoint.
CommunicatorPtr create(Communicator& parent, const Group& group);

/// Collective over `group` alone. `tag` tells apart the calls of different threads.
CommunicatorPtr create_among(Communicator& parent, const Group& group, Tag tag);

/// Collective over `group` alone, which needs no parent.
CommunicatorPtr create_from_group(const Group& group, Tag tag);

/// How the leader of one group reaches the leader of another.
struct Bridge {
  static Bridge over(const Communicator& communicator, Rank remote_leader, Tag tag);

  CommunicatorId id{};
  CommunicatorKey key = 0;
  Process remote_leader{};
  Tag tag{};
};

/// Joins two disjoint communicators into an intercommunicator. Only `leader` reads `bridge`.
CommunicatorPtr connect(Communicator& local, Rank leader, const Bridge& bridge);

/// Both groups of an intercommunicator as one; the group that passes `last` comes second.
CommunicatorPtr merge(Communicator& inter, bool last);

}  // namespace weft::impl

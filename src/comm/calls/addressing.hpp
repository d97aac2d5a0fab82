// From a user's rank and tag to a checked envelope, and to a request that carries it.
#pragma once

#include "base/error.hpp"
#include "comm/calls/requests.hpp"
#include "comm/communicator.hpp"

namespace weft::impl {

/// What a send needs besides its data.
struct Destination {
  /// Negative for nobody.
  Process process;
  Envelope envelope;
};

inline bool is_peer(const Communicator& communicator, Rank rank) {
  return static_cast<unsigned>(rank) < static_cast<unsigned>(communicator.peers().size());
}

[[noreturn, gnu::cold]] inline void refuse_rank(Errc code, const char* role, Rank rank,
                                                const Communicator& communicator) {
  fail(code, "{} {} is not among the {} {}ranks of the communicator", role, rank,
       communicator.peers().size(), communicator.is_inter() ? "remote " : "");
}

inline bool is_tag(Tag tag) {
  return static_cast<unsigned>(tag) <= static_cast<unsigned>(envelope_limits.greatest_tag);
}

[[noreturn, gnu::cold]] inline void refuse_tag(Tag tag) {
  if (tag < 0) fail(Errc::tag, "tag {} is negative", tag);
  fail(Errc::tag, "tag {} is above {}, the greatest in this job's WEFT_MATCH_LAYOUT", tag,
       envelope_limits.greatest_tag);
}

[[gnu::always_inline]] inline Destination address_send(const Communicator& communicator,
                                                       Rank destination, Tag tag) {
  if (!is_tag(tag)) refuse_tag(tag);
  const Envelope envelope{Envelope::context_id_of(communicator.id(), Traffic::user),
                          communicator.rank(), static_cast<std::uint64_t>(tag)};
  if (is_peer(communicator, destination)) [[likely]] {
    return {communicator.peers()[destination], envelope};
  }
  if (destination != no_rank) refuse_rank(Errc::rank, "destination", destination, communicator);
  return {Process{-1}, envelope};
}

[[gnu::always_inline]] inline Envelope address_receive(const Communicator& communicator,
                                                       Rank source, Tag tag) {
  if (!is_tag(tag) && tag != any_tag) refuse_tag(tag);
  if (!is_peer(communicator, source) && source != any_source && source != no_rank) {
    refuse_rank(Errc::rank, "source", source, communicator);
  }
  static_assert(static_cast<std::uint64_t>(any_tag) == Envelope::open_tag);
  return {Envelope::context_id_of(communicator.id(), Traffic::user), source,
          static_cast<std::uint64_t>(tag)};
}

inline void attach(Request& request, const View& data) {
  request.data = data;
  if (data.layout != nullptr) request.layout = data.layout;
}

// Inactive requests. These need the context entered.

inline Request& new_send(Communicator& communicator, const View& data, const Destination& to,
                         SendMode mode) {
  Request& request = new_request(communicator, Request::Kind::send);
  request.key = to.envelope;
  request.peer = to.process;
  request.mode = mode;
  attach(request, data);
  return request;
}

[[gnu::always_inline]] inline Request& new_receive(Communicator& communicator, const View& data,
                                                   const Envelope& key) {
  Request& request = new_request(communicator, Request::Kind::receive);
  request.key = key;
  attach(request, data);
  return request;
}

}  // namespace weft::impl

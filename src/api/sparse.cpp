#include <weft/detail/sparse.hpp>

#include <boost/container/small_vector.hpp>

#include <algorithm>

#include "api/edge.hpp"
#include "api/operand.hpp"
#include "comm/calls/addressing.hpp"
#include "comm/calls/unsized.hpp"

namespace weft::detail {
namespace {

class InboxRooms final : public impl::ParcelRooms {
 public:
  explicit InboxRooms(const Inbox& inbox) : inbox_{inbox} {}

  impl::View make(Rank source, std::size_t size) override {
    require_within(size, inbox_.most_bytes);
    const std::size_t count = count_in({.value_size = inbox_.value_size}, size);
    return impl::View::of(inbox_.resize(inbox_.map, source, count), size);
  }

 private:
  Inbox inbox_;
};

using ParcelList = boost::container::small_vector<std::pair<Rank, impl::View>, 32>;

ParcelList checked_parcels(const impl::Communicator& core, std::span<const Parcel> outgoing) {
  ParcelList parcels;
  for (const auto& [destination, bytes] : outgoing) {
    if (destination == no_rank) continue;
    if (!impl::is_peer(core, destination)) {
      impl::refuse_rank(Errc::rank, "destination", destination, core);
    }
    parcels.emplace_back(destination, impl::View::of(bytes.data(), bytes.size()));
  }
  const auto destination_of = [](const auto& parcel) -> int { return parcel.first; };
  std::ranges::sort(parcels, {}, destination_of);
  if (const auto twin = std::ranges::adjacent_find(parcels, {}, destination_of);
      twin != parcels.end()) {
    fail(Errc::rank, "destination {} is named twice", twin->first);
  }
  return parcels;
}

}  // namespace

Request issue_sparse(const Communicator& among, const char* call, Form form,
                     std::span<const Parcel> outgoing, const Inbox& incoming) {
  return as_call(call, [&] {
    impl::Communicator& core = core_of(among);
    if (incoming.is_also_outgoing) fail(Errc::buffer, "the input and the output are one map");
    const ParcelList parcels = checked_parcels(core, outgoing);
    incoming.clear(incoming.map);
    const impl::Parcels all{parcels.data(), parcels.size()};
    auto rooms = std::make_unique<InboxRooms>(incoming);
    if (form != Form::blocking)
      return wrap(impl::start_sparse(core, all, std::move(rooms)), call, form);
    impl::run_sparse(core, all, std::move(rooms));
    return Request{};
  });
}

}  // namespace weft::detail

// The arguments of a sparse all-to-all: ranges for some ranks, and a map of those that arrive.
#pragma once

#include <weft/detail/arguments.hpp>
#include <weft/detail/results.hpp>
#include <weft/export.hpp>
#include <weft/request.hpp>

#include <map>
#include <span>
#include <vector>

namespace weft {
class Communicator;
}

namespace weft::detail {

struct Parcel {
  Rank destination;
  std::span<const std::byte> bytes;
};

/// A map from ranks to containers.
struct Inbox {
  void* map;
  void (*clear)(void* map);
  /// Returns the address of the first element.
  void* (*resize)(void* map, Rank source, std::size_t count);
  std::size_t value_size;
  std::size_t most_bytes;
  bool is_also_outgoing;
};

/// The request of a blocking call is empty.
WEFT_EXPORT Request issue_sparse(const Communicator& among, const char* call, Form form,
                                 std::span<const Parcel> outgoing, const Inbox& incoming);

template <class Pairs>
using MappedOf = std::remove_cv_t<typename std::ranges::range_value_t<Pairs>::second_type>;

template <Form form>
class SparseExchange {
 public:
  SparseExchange(const Communicator& among, const char* call) : among_{among}, call_{call} {}

  [[nodiscard]] const char* call() const { return call_; }

  template <class In, class Out>
  auto sparse_alltoall(In&& outgoing, Out&& incoming) const {
    if constexpr (is_serialized<In>) {
      return SerializedCalls<form>::sparse_alltoall(*this, outgoing, incoming);
    } else {
      static_assert((form == Form::blocking || Lasting<In>) && Lasting<Out>,
                    "weft: a temporary would be gone before the request completes; give it a name");
      return issue(outgoing, incoming, ~std::size_t{0});
    }
  }

  template <class In>
  auto sparse_alltoall(In&& outgoing) const {
    using Result = std::map<Rank, Owned<MappedOf<In>>>;
    return giving<form, Result>(std::forward<In>(outgoing), [&](const auto& in, Result& result) {
      return issue(in, result, ~std::size_t{0});
    });
  }

  template <class In, class Out>
  auto issue(const In& outgoing, Out& incoming, std::size_t most_bytes) const {
    using Value = ValueOf<MappedOf<Out>>;
    static_assert(Resizable<MappedOf<Out>>,
                  "weft: write sparse_alltoall(outgoing, incoming), with maps from a rank to a "
                  "std::vector or a std::string");
    static_assert(std::is_lvalue_reference_v<std::ranges::range_reference_t<const In>> ||
                      std::ranges::borrowed_range<MappedOf<In>>,
                  "weft: this range makes temporaries, which would be gone before they are sent; "
                  "collect them in a map");
    require_sendable<Value>();
    require_same_values<MappedOf<In>, MappedOf<Out>>();
    std::vector<Parcel> parcels;
    if constexpr (std::ranges::sized_range<const In>) parcels.reserve(std::ranges::size(outgoing));
    for (const auto& [destination, data] : outgoing) {
      parcels.push_back({static_cast<Rank>(destination), std::as_bytes(as_span(data))});
    }
    const Inbox inbox{&incoming,
                      [](void* map) { static_cast<Out*>(map)->clear(); },
                      [](void* map, Rank source, std::size_t count) -> void* {
                        auto& values = (*static_cast<Out*>(map))[source];
                        values.resize(count);
                        return std::ranges::data(values);
                      },
                      sizeof(Value),
                      most_bytes,
                      static_cast<const void*>(&outgoing) == &incoming};
    using Result = std::conditional_t<form == Form::blocking, void, Request>;
    return static_cast<Result>(issue_sparse(among_, call_, form, parcels, inbox));
  }

 private:
  const Communicator& among_;
  const char* call_;
};

}  // namespace weft::detail

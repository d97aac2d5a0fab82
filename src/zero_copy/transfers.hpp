// Gets, puts and atomic updates as requests. They throw errors that are known at once, and have
// then changed no memory. An operation that ends within its call makes no request. No context may
// be held.
#pragma once

#include <optional>

#include "comm/calls/requests.hpp"
#include "rma/operation.hpp"

namespace weft::impl::lending {

/// Exposed memory if there is a descriptor, or else the view.
struct End {
  [[nodiscard]] std::size_t size() const { return exposed ? exposed->length : local.size; }

  View local;
  std::optional<rma::Descriptor> exposed;
};

struct Addition {
  rma::Descriptor counter;
  std::uint64_t amount = 0;
};

struct Begun {
  /// Null if the operation has ended.
  Request* request = nullptr;
  /// The other end's owner, the route as its tag, and the length.
  Status status;
};

/// In a transfer between two other processes, which of them copies.
enum class Maker : bool { destination, source };

/// For start-up: from now on this process answers requests, such as for those transfers.
void serve_third_parties();

Begun start_transfer(const End& to, const End& from, Maker maker,
                     const std::optional<Addition>& afterwards);
/// `before` gets the value's earlier bytes, unless it is null.
Begun start_update(const rma::Descriptor& at, const rma::Update& update, void* before);
Begun start_addition(const Addition& addition);

}  // namespace weft::impl::lending

// One operation in flight. Only the owner of its context changes it, and anyone may read `state`.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>

#include "base/ref.hpp"
#include "boot/process.hpp"
#include "data/datatype.hpp"
#include "data/view.hpp"
#include "message/envelope_table.hpp"
#include "message/request_id.hpp"
#include "message/route_chooser.hpp"
#include "message/scope.hpp"
#include "message/send_mode.hpp"
#include "message/task.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

struct Arrival;
struct Request;
class RequestPool;

/// Owns a request in place of a user: it is told of the end, and then the request is gone.
class RequestObserver {
 public:
  /// It must not call the messenger.
  virtual void on_complete(const Request& request) = 0;
  /// For a collective's messages, all who take part. They fail if any of those is lost.
  [[nodiscard]] virtual const Group* party() const { return nullptr; }

 protected:
  ~RequestObserver() = default;
};

/// Hears that a request which the engine watches has ended. The request is still its owner's.
class RequestListener {
 public:
  /// It runs with the context held.
  virtual void on_complete() = 0;

 protected:
  ~RequestListener() = default;
};

/// `key` is the envelope of a send, or what a receive matches.
struct Request : Filed {
  enum class State : std::uint8_t { unused, inactive, complete, active };
  enum class Kind : std::uint8_t { send, receive, claim, collective, active_message, compound };

  std::atomic<State> state = State::unused;
  Kind kind{};
  SendMode mode{};
  bool is_persistent = false;
  bool is_abandoned = false;
  /// The engine sees to its end.
  bool is_watched = false;
  /// A send whose receiver has not yet answered its offer.
  bool is_offered = false;
  RequestId id{};
  /// A send's destination, or negative for nobody; a receive's source once it has matched an offer.
  Process peer{};
  /// For the observer to tell its requests apart.
  std::uint32_t label = 0;
  Scope* scope = nullptr;
  RequestObserver* observer = nullptr;

  View data;
  Status status;
  /// What is left before it completes: bytes to arrive, and one for each packet or answer due.
  std::size_t remaining = 0;
  /// Orders posted receives across the matcher's tables.
  std::uint64_t posted_at = 0;

  Ref<const Datatype> layout;
  TaskPtr task;
  std::exception_ptr error;
  Arrival* claimed = nullptr;
  RequestListener* listener = nullptr;
  const RequestPool* pool = nullptr;

  /// An offered send's buffer, while its receiver may read it over the network.
  std::unique_ptr<Exposure> exposure;
  /// The send whose offer a receive has matched, and how much it has yet to deliver as asked.
  RequestId sender{};
  std::size_t bytes_asked = 0;

  /// The route whose speed this receive measures, for whom, and since when.
  Route route = Route::unmeasured;
  RouteChooser* chooser = nullptr;
  std::chrono::steady_clock::time_point began;
};

}  // namespace weft::impl

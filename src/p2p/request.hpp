// One operation in flight. Only the owner of its context changes it, and anyone may read `state`.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>

#include "base/ref.hpp"
#include "data/datatype.hpp"
#include "data/view.hpp"
#include "endpoint/scheme.hpp"
#include "p2p/communicator_base.hpp"
#include "p2p/envelope_table.hpp"
#include "p2p/request_id.hpp"
#include "p2p/send_mode.hpp"
#include "p2p/task.hpp"
#include "process/process.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

struct UnexpectedMessage;
struct Request;
class RequestPool;

/// Owns a request in place of a user: it is told of the end, and then the request is gone.
class RequestObserver {
 public:
  /// It must not call `PointToPoint`.
  virtual void on_complete(const Request& request) = 0;

 protected:
  ~RequestObserver() = default;
};

/// Hears that a request under async progress has ended. The request is still its owner's.
class RequestListener {
 public:
  /// It runs with the context held.
  virtual void on_complete() = 0;

 protected:
  ~RequestListener() = default;
};

/// Finds room for a message that is longer than its receive's buffer.
class RoomMaker {
 public:
  /// It runs with the context held. If it throws, the message is dropped and the receive fails.
  virtual View make_room(std::size_t bytes) = 0;

 protected:
  ~RoomMaker() = default;
};

/// `key` is the envelope of a send, or what a receive matches.
struct alignas(cache_line) Request : Filed {
  enum class State : std::uint8_t { unused, inactive, complete, active };
  enum class Kind : std::uint8_t {
    send,
    receive,
    claim,
    collective,
    active_message,
    compound,
    file
  };

  std::atomic<State> state = State::unused;
  Kind kind{};
  SendMode mode{};
  bool is_persistent = false;
  bool is_abandoned = false;
  /// Under async progress: the engine drives the request to its end.
  bool is_async = false;
  /// A send whose RTS has had no CTS yet.
  bool awaits_cts = false;
  /// Of a rendezvous receive.
  Scheme scheme{};
  RequestId id{};
  /// A send's destination, or negative for nobody; a receive's source once it has matched an RTS.
  Process peer{};
  CommunicatorBase* communicator = nullptr;
  RequestObserver* observer = nullptr;

  View data;
  Status status;
  /// What is left before it completes: bytes to arrive, and one for each packet or CTS due.
  std::size_t remaining = 0;
  /// Orders posted receives across the matcher's tables.
  std::uint64_t posted_at = 0;

  Ref<const Datatype> layout;
  TaskPtr task;
  std::exception_ptr error;

  // A short message touches nothing from here on.
  /// For the observer to tell its requests apart.
  std::uint32_t label = 0;
  /// The send whose RTS a receive has matched, and the bytes that CTSs asked for and are still due.
  RequestId sender{};
  std::size_t bytes_asked = 0;
  /// A send's receiver has said that it is reading the data, as it does while the profile is on.
  bool is_matched = false;
  UnexpectedMessage* claimed = nullptr;
  RequestListener* listener = nullptr;
  /// Only beside a `layout`, which has the pool look at what the request holds.
  RoomMaker* room_maker = nullptr;
  const RequestPool* pool = nullptr;
  /// A rendezvous send's buffer, while its receiver may read it over the network.
  std::unique_ptr<Exposure> exposure;

  /// At most one of these times a rendezvous receive's scheme: the first, from `began`.
  SchemeTuner* tuner = nullptr;
  WorkTuner* work_tuner = nullptr;
  std::chrono::steady_clock::time_point began;
};

}  // namespace weft::impl

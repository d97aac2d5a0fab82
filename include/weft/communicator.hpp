#pragma once

#include <weft/buffers.hpp>
#include <weft/detail/access.hpp>
#include <weft/detail/arguments.hpp>
#include <weft/detail/collectives.hpp>
#include <weft/detail/list.hpp>
#include <weft/detail/own_collective.hpp>
#include <weft/detail/sparse.hpp>
#include <weft/export.hpp>
#include <weft/future.hpp>
#include <weft/request.hpp>
#include <weft/types.hpp>

#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace weft {

namespace impl {
class Communicator;
}

class Grid;
struct Axis;

enum class SendMode : unsigned char {
  standard,     ///< done once the buffer may be reused, which may or may not wait for the receiver
  synchronous,  ///< done only once the receiver has also matched the message
};

namespace detail {

struct Ownership;

struct CommunicatorState {
  impl::Communicator* core = nullptr;
  Ownership* ownership = nullptr;
  Rank rank = no_rank;
  int size = 0;
};

/// One side of a point-to-point call.
struct Message {
  Operand data;
  Rank peer;
  Tag tag;
};

}  // namespace detail

/// A group of ranks with a message space of its own. A buffer argument is a contiguous range, a
/// single value, a `Selection`, or where noted the result of `resizing`, `blocks`, `buckets` or
/// `serialized`.
class WEFT_EXPORT Communicator {
  using Form = detail::Form;
  using RankArgument = detail::RankArgument;
  using TagArgument = detail::TagArgument;

 public:
  /// Empty: it has no ranks, and calls on it throw.
  Communicator() = default;
  Communicator(Communicator&& other) noexcept : state_{std::exchange(other.state_, {})} {}
  Communicator& operator=(Communicator&& other) noexcept {
    Communicator replaced{std::move(other)};
    std::swap(state_, replaced.state_);
    return *this;
  }
  /// Waits for nobody. Its requests go on.
  ~Communicator();

  /// False if it is empty.
  explicit operator bool() const { return state_.core != nullptr; }
  [[nodiscard]] Rank rank() const { return state_.rank; }
  [[nodiscard]] int size() const { return state_.size; }

  // New communicators. Every rank makes the call.

  /// The same ranks and neighbours.
  [[nodiscard]] Communicator duplicate() const;
  /// The ranks that give the same `color`, ordered by `key` and then by their rank here. Empty for
  /// a rank that gives none.
  [[nodiscard]] Communicator split(std::optional<int> color, int key = 0) const;
  /// The ranks that share memory with this one.
  [[nodiscard]] Communicator split_by_node() const;
  /// These ranks, in this order. Only they need to call it; to others it gives an empty one.
  /// Threads that make such calls at the same time give different tags.
  [[nodiscard]] Communicator subgroup(detail::List<Rank> ranks, Tag tag = {}) const;
  /// The same ranks, arranged in a grid. See <weft/grid.hpp>.
  [[nodiscard]] Grid grid(detail::List<Axis> axes) const;
  /// The same ranks, with these as this one's neighbours. Both ends must name each edge.
  [[nodiscard]] Communicator graph(detail::List<Rank> sources,
                                   detail::List<Rank> destinations) const;

  /// Whom neighbourhood collectives receive from, in block order. Empty but on a grid or a graph.
  [[nodiscard]] std::span<const Rank> sources() const;
  /// Whom they send to.
  [[nodiscard]] std::span<const Rank> destinations() const;

  // Recovering from the loss of a rank. These work on a communicator that has failed.

  /// The ranks that this one knows to be lost, in the order in which it has heard of them.
  [[nodiscard]] std::vector<Rank> lost() const;
  /// Those losses no longer fail a receive from any source, or `agree`. Returns how many they are.
  int acknowledge_losses() const;
  /// Only one rank need call it. Every rank's other calls then fail with `Errc::revoked`, also
  /// those that are waiting.
  void revoke() const;
  [[nodiscard]] bool is_revoked() const;
  /// Every survivor's `flags` becomes the bitwise and of them all. Then all throw `Errc::lost` if a
  /// rank is lost whom not all have acknowledged.
  void agree(int& flags) const;
  [[nodiscard]] Request iagree(int& flags) const;
  /// The survivors, in their order here. All get the same, whoever is lost meanwhile.
  [[nodiscard]] Communicator shrink() const;
  /// `survivors` is set by the time that the request completes.
  [[nodiscard]] Request ishrink(Communicator& survivors) const;

  // Messages.

  template <class Data>
  WEFT_INLINE void send(Data&& data, RankArgument destination, TagArgument tag = {},
                        SendMode mode = {}) const {
    if constexpr (detail::is_serialized<Data>) {
      send(data.encode("send"), destination, tag, mode);
    } else {
      run_send({detail::input<Form::blocking, Data>(data), destination, tag}, mode);
    }
  }
  template <class Data>
  [[nodiscard]] WEFT_INLINE Request isend(Data&& data, RankArgument destination,
                                          TagArgument tag = {}, SendMode mode = {}) const {
    constexpr Form form = Form::nonblocking;
    if constexpr (detail::is_serialized<Data>) {
      return data.template lend<form>(
          "isend", [&](const auto& bytes) { return isend(bytes, destination, tag, mode); });
    } else {
      return request_send({detail::input<form, Data>(data), destination, tag}, mode, form);
    }
  }
  template <class Data>
  [[nodiscard]] WEFT_INLINE Request persistent_send(Data&& data, RankArgument destination,
                                                    TagArgument tag = {},
                                                    SendMode mode = {}) const {
    constexpr Form form = Form::persistent;
    return request_send({detail::input<form, Data>(data), destination, tag}, mode, form);
  }

  /// The message may be shorter than `data`, but not longer unless that is `resizing`.
  template <int&... /*keeps receive<T> from meaning this one*/, class Data>
  WEFT_INLINE Status receive(Data&& data, RankArgument source, TagArgument tag = {}) const {
    if constexpr (detail::is_serialized<Data>) {
      return data.template fill<Form::blocking>(
          "receive", [&](const auto& bytes) { return receive(bytes, source, tag); });
    } else {
      return run_receive({detail::output<Form::blocking, Data>(data), source, tag});
    }
  }
  /// Returns a container of the message's size, or a value that the message must fill.
  template <class T>
  [[nodiscard]] WEFT_INLINE T receive(RankArgument source, TagArgument tag = {}) const {
    T result{};
    if constexpr (detail::Resizable<T>) {
      receive(resizing(result), source, tag);
    } else {
      receive_exactly({detail::output<Form::blocking, T&>(result), source, tag});
    }
    return result;
  }
  template <class Data>
  [[nodiscard]] WEFT_INLINE Request ireceive(Data&& data, RankArgument source,
                                             TagArgument tag = {}) const {
    constexpr Form form = Form::nonblocking;
    if constexpr (detail::is_serialized<Data>) {
      return data.template fill<form>(
          "ireceive", [&](const auto& bytes) { return ireceive(bytes, source, tag); });
    } else {
      return request_receive({detail::output<form, Data>(data), source, tag}, form);
    }
  }
  template <class Data>
  [[nodiscard]] WEFT_INLINE Request persistent_receive(Data&& data, RankArgument source,
                                                       TagArgument tag = {}) const {
    constexpr Form form = Form::persistent;
    return request_receive({detail::output<form, Data>(data), source, tag}, form);
  }

  /// Sends `in` and receives `out` at the same time, so a ring of them cannot deadlock.
  template <class In, class Out>
  WEFT_INLINE Status exchange(In&& in, RankArgument destination, Out&& out, RankArgument source,
                              TagArgument tag = {}) const {
    if constexpr (detail::is_serialized<In> && detail::is_serialized<Out>) {
      return out.template fill<Form::blocking>("exchange", [&](const auto& bytes) {
        return exchange(in.encode("exchange"), destination, bytes, source, tag);
      });
    } else {
      return run_exchange({detail::input<Form::blocking, In>(in), destination, tag},
                          {detail::output<Form::blocking, Out>(out), source, tag}, false);
    }
  }
  template <class Data>
  WEFT_INLINE Status exchange(Data&& data, RankArgument destination, RankArgument source,
                              TagArgument tag = {}) const {
    const detail::Operand both = detail::in_place<Form::blocking, Data>(data);
    return run_exchange({both, destination, tag}, {both, source, tag}, true);
  }
  template <class In, class Out>
  [[nodiscard]] WEFT_INLINE Request iexchange(In&& in, RankArgument destination, Out&& out,
                                              RankArgument source, TagArgument tag = {}) const {
    static_assert(!detail::resizes<Out>, "weft: iexchange cannot resize; use isend and ireceive");
    return request_exchange({detail::input<Form::nonblocking, In>(in), destination, tag},
                            {detail::output<Form::nonblocking, Out>(out), source, tag}, false);
  }
  template <class Data>
  [[nodiscard]] WEFT_INLINE Request iexchange(Data&& data, RankArgument destination,
                                              RankArgument source, TagArgument tag = {}) const {
    const detail::Operand both = detail::in_place<Form::nonblocking, Data>(data);
    return request_exchange({both, destination, tag}, {both, source, tag}, true);
  }

  /// Waits for a message and describes it, without receiving it.
  Status probe(RankArgument source, TagArgument tag = {}) const;
  [[nodiscard]] std::optional<Status> try_probe(RankArgument source, TagArgument tag = {}) const;

  // Collectives. `detail::Collectives` declares their arguments. The first overload of each is for
  // calls that give a request or a value, which must not be dropped.

#define WEFT_FORM(family, form, call, name, usage)                                               \
  template <class... Arguments>                                                                  \
    requires requires(detail::family<Form::form> calls, Arguments&&... arguments) {              \
      { calls.name(std::forward<Arguments>(arguments)...) } -> detail::Object;                   \
    }                                                                                            \
  [[nodiscard]] WEFT_INLINE auto call(Arguments&&... arguments) const {                          \
    return detail::family<Form::form>{*this, #call}.name(std::forward<Arguments>(arguments)...); \
  }                                                                                              \
  template <class... Arguments>                                                                  \
  WEFT_INLINE decltype(auto) call(Arguments&&... arguments) const {                              \
    const detail::family<Form::form> calls{*this, #call};                                        \
    if constexpr (requires { calls.name(std::forward<Arguments>(arguments)...); }) {             \
      return calls.name(std::forward<Arguments>(arguments)...);                                  \
    } else {                                                                                     \
      static_assert(detail::never<Arguments...>, "weft: " #call " takes " usage                  \
                                                 "; an op is such as weft::sum, and a root is "  \
                                                 "such as weft::Rank{0}");                       \
    }                                                                                            \
  }
#define WEFT_TWO_FORMS(family, name, usage)      \
  WEFT_FORM(family, blocking, name, name, usage) \
  WEFT_FORM(family, nonblocking, i##name, name, usage)
#define WEFT_FORMS(family, name, usage) \
  WEFT_TWO_FORMS(family, name, usage)   \
  WEFT_FORM(family, persistent, persistent_##name, name, usage)
#define WEFT_COLLECTIVE(name, usage) WEFT_FORMS(Collectives, name, usage)

  WEFT_COLLECTIVE(barrier, "()")
  WEFT_COLLECTIVE(fanin, "(root)")
  WEFT_COLLECTIVE(fanout, "(root)")
  WEFT_COLLECTIVE(bcast, "(data, root)")
  WEFT_COLLECTIVE(reduce, "(in, out, op, root) or (data, op, root)")
  WEFT_COLLECTIVE(allreduce, "(in, out, op) or (data, op)")
  WEFT_COLLECTIVE(scan, "(in, out, op) or (data, op)")
  WEFT_COLLECTIVE(exscan, "(in, out, op) or (data, op)")
  WEFT_COLLECTIVE(reduce_scatter, "(in, out, op) or (data, op)")
  WEFT_COLLECTIVE(reduce_scatterv, "(blocks, out, op) or (blocks, op)")
  WEFT_COLLECTIVE(gather, "(in, out, root) or (data, root)")
  WEFT_COLLECTIVE(gatherv, "(in, blocks, root) or (data, root)")
  WEFT_COLLECTIVE(scatter, "(in, out, root) or (data, root)")
  WEFT_COLLECTIVE(scatterv, "(blocks, out, root) or (blocks, root)")
  WEFT_COLLECTIVE(allgather, "(in, out) or (data)")
  WEFT_COLLECTIVE(allgatherv, "(in, blocks) or (data)")
  WEFT_COLLECTIVE(alltoall, "(in, out) or (data)")
  WEFT_COLLECTIVE(alltoallv, "(blocks, blocks) or (blocks)")
  WEFT_COLLECTIVE(neighbor_allgather, "(in, out)")
  WEFT_COLLECTIVE(neighbor_allgatherv, "(in, blocks)")
  WEFT_COLLECTIVE(neighbor_alltoall, "(in, out)")
  WEFT_COLLECTIVE(neighbor_alltoallv, "(blocks, blocks)")
  WEFT_TWO_FORMS(SparseExchange, sparse_alltoall, "(outgoing, incoming) or (outgoing)")

  // A program's own. See <weft/plan.hpp>.
  WEFT_FORMS(OwnCollective, run, "(algorithm), (algorithm, in, out) or (algorithm, in, out, op)")
  WEFT_FORMS(OwnCollective, run_in_place, "(algorithm, data) or (algorithm, data, op)")

#undef WEFT_COLLECTIVE
#undef WEFT_FORMS
#undef WEFT_TWO_FORMS
#undef WEFT_FORM

  /// A broadcast from the one rank that passes `is_root`. Returns that rank.
  template <class Data>
  WEFT_INLINE Rank bcast_from_any(Data&& data, bool is_root) const {
    static_assert(detail::is_writable<Data>,
                  "weft: a buffer that receives cannot be const, or a temporary");
    constexpr const char* call = "bcast_from_any";
    const Rank root = detail::find_root(*this, call, is_root);
    detail::Collectives<Form::blocking>{*this, call}.bcast(std::forward<Data>(data), root);
    return root;
  }

 private:
  friend detail::Access;
  using Message = detail::Message;

  void run_send(const Message& message, SendMode mode) const;
  Request request_send(const Message& message, SendMode mode, Form form) const;
  Status run_receive(const Message& message) const;
  void receive_exactly(const Message& message) const;
  Request request_receive(const Message& message, Form form) const;
  Status run_exchange(const Message& outgoing, const Message& incoming, bool in_place) const;
  Request request_exchange(const Message& outgoing, const Message& incoming, bool in_place) const;

  detail::CommunicatorState state_;
};

}  // namespace weft

// Values of any type that cereal can save: strings, nested containers, maps and a program's own.
// This header needs cereal's.
#pragma once

#include <weft/communicator.hpp>
#include <weft/detail/archives.hpp>
#include <weft/detail/delivery.hpp>

#include <cereal/types/array.hpp>
#include <cereal/types/complex.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/list.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <map>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft {

namespace detail {

/// Runs `call(held)`, and after its operation `finish(held, status)`.
template <Form form, class Held, class Finish>
auto holding(Held held, const auto& call, Finish finish) {
  if constexpr (form == Form::nonblocking) {
    struct Kept final : Epilogue {
      Kept(Held&& given, Finish&& last) : held{std::move(given)}, finish{std::move(last)} {}
      void run(const Status& status) override { finish(held, status); }
      Held held;
      Finish finish;
    };
    auto kept = std::make_unique<Kept>(std::move(held), std::move(finish));
    Request request = call(kept->held);
    return with_epilogue(std::move(request), std::move(kept));
  } else if constexpr (std::is_void_v<decltype(call(held))>) {
    call(held);
    finish(held, Status{});
  } else {
    const Status status = call(held);
    finish(held, status);
    return status;
  }
}

inline auto room_for(Payload& payload, std::size_t most_bytes, const Container& counts = {}) {
  return make_resizing(payload, {.values = {}, .counts = counts, .most_bytes = most_bytes});
}

}  // namespace detail

/// What `serialized` returns. Like a span, it refers to what it was made from. As a type in an
/// `Action`, it marks arguments or a result that are serialized.
template <class T>
class Serialized {
 public:
  Serialized(T& value, std::size_t most_bytes) : value_{&value}, most_bytes_{most_bytes} {}

 private:
  friend Communicator;
  template <detail::Form>
  friend struct detail::SerializedCalls;

  [[nodiscard]] detail::Payload encode(const char* call) const {
    detail::Payload payload;
    detail::encode(call, *value_, payload, most_bytes_);
    return payload;
  }
  /// Keeps the payload for as long as `send` needs it.
  template <detail::Form form>
  auto lend(const char* call, const auto& send) const {
    return detail::holding<form>(encode(call), send, [](const detail::Payload&, const Status&) {});
  }
  /// Decodes what `receive` puts in the buffer that it is given.
  template <detail::Form form>
  auto fill(const char* call, const auto& receive) const {
    return detail::holding<form>(
        detail::Payload{},
        [&](detail::Payload& payload) { return receive(detail::room_for(payload, most_bytes_)); },
        [call, &value = target()](const detail::Payload& payload, const Status& status) {
          if (status.source != no_rank && !status.cancelled) detail::decode(call, payload, value);
        });
  }
  [[nodiscard]] T& target() const {
    static_assert(!std::is_const_v<T>,
                  "weft: a value that receives cannot be const, or a temporary");
    return *value_;
  }

  T* value_;
  std::size_t most_bytes_;
};

/// Has a value travel as cereal saves it. Where a call has a block for each peer, `value` has an
/// element for each. Neither end allocates for a payload of more than `most_bytes`.
template <class T>
[[nodiscard]] auto serialized(T&& value, std::size_t most_bytes = std::size_t{1} << 30) {
  using Value = std::remove_reference_t<T>;
  return Serialized<std::conditional_t<std::is_lvalue_reference_v<T>, Value, const Value>>{
      value, most_bytes};
}

namespace detail {

template <Form form>
struct SerializedCalls {
  template <class T>
  static auto bcast(const Collectives<form>& calls, const Communicator& among,
                    const Serialized<T>& data, Rank root) {
    const auto run = [&](Payload& payload) {
      return calls.bcast(room_for(payload, data.most_bytes_), root);
    };
    const bool is_root = among.rank() == root;
    return holding<form>(
        is_root ? data.encode(calls.call()) : Payload{}, run,
        [is_root, call = calls.call(), &value = data.target()](const Payload& payload, Status) {
          if (!is_root) decode(call, payload, value);
        });
  }

  /// Runs as the collective's v form.
  template <Kind kind, class In, class Out>
  static auto transfer(const Collectives<form>& calls, const Communicator& among,
                       const Serialized<In>& in, const Serialized<Out>& out, Rank root) {
    using Record = impl::CollectiveRecord;
    constexpr Record record = impl::record_of(impl::record_of(kind).v_form);
    constexpr bool gives_one = record.input == Record::Blocks::one;
    constexpr bool takes_one = record.output == Record::Blocks::one;
    const bool has_input = record.root != Record::Root::gives || among.rank() == root;
    const bool has_output = record.root != Record::Root::takes || among.rank() == root;

    Sides sides;
    if (has_input) sides.template encode<gives_one>(calls.call(), *in.value_, in.most_bytes_);
    const auto run = [&](Sides& held) {
      const auto from = held.template input<gives_one>();
      const auto to = room_for(held.received, out.most_bytes_,
                               takes_one ? Container{} : erase_container(held.received_counts));
      return calls.template transfer<record.kind, decltype((from)), decltype((to))>(from, to, root);
    };
    return holding<form>(
        std::move(sides), run,
        [has_output, call = calls.call(), &value = out.target()](const Sides& held, Status) {
          if (has_output) held.template decode<takes_one>(call, value);
        });
  }

  template <class In, class Out>
  static auto sparse_alltoall(const SparseExchange<form>& calls, const Serialized<In>& outgoing,
                              const Serialized<Out>& incoming) {
    struct Payloads {
      std::vector<std::pair<Rank, Payload>> sent;
      std::map<Rank, Payload> received;
    } payloads;
    for (const auto& [destination, value] : *outgoing.value_) {
      Payload& payload = payloads.sent.emplace_back(destination, Payload{}).second;
      encode(calls.call(), value, payload, outgoing.most_bytes_);
    }
    return holding<form>(
        std::move(payloads),
        [&](Payloads& held) { return calls.issue(held.sent, held.received, incoming.most_bytes_); },
        [call = calls.call(), &values = incoming.target()](const Payloads& held, Status) {
          values.clear();
          for (const auto& [source, payload] : held.received) decode(call, payload, values[source]);
        });
  }

 private:
  /// Each side is one payload, or one for each peer in a row.
  struct Sides {
    template <bool is_one, class T>
    void encode(const char* call, const T& value, std::size_t most_bytes) {
      if constexpr (is_one) {
        detail::encode(call, value, sent, most_bytes);
      } else {
        for (const auto& element : value) {
          const std::size_t before = sent.size();
          detail::encode(call, element, sent, most_bytes);
          sent_counts.push_back(sent.size() - before);
        }
      }
    }
    template <bool is_one>
    [[nodiscard]] auto input() const {
      if constexpr (is_one) {
        return std::span{sent};
      } else {
        return blocks(sent, sent_counts);
      }
    }
    template <bool is_one, class T>
    void decode(const char* call, T& value) const {
      if constexpr (is_one) {
        detail::decode(call, received, value);
      } else {
        value.resize(received_counts.size());
        std::span rest{received};
        for (auto count = received_counts.begin(); auto& element : value) {
          // A neighbour that is `no_rank` sends nothing.
          if (*count != 0) detail::decode(call, rest.first(*count), element);
          rest = rest.subspan(*count++);
        }
      }
    }

    Payload sent;
    Payload received;
    std::vector<std::size_t> sent_counts;
    std::vector<std::size_t> received_counts;
  };
};

template <class T>
struct Wire<Serialized<T>> {
  using Value = T;
  static constexpr std::uint32_t size = ActionType::serialized;

  static Payload encode(const T& value) {
    Payload payload;
    detail::encode("Dispatcher", value, payload, most_serialized_bytes);
    return payload;
  }
  static T decode(std::span<const std::byte> payload) {
    T value{};
    detail::decode("Dispatcher", payload, value);
    return value;
  }
};

}  // namespace detail
}  // namespace weft

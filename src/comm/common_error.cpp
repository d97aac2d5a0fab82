#include "comm/common_error.hpp"

#include "comm/calls/collectives.hpp"

namespace weft::impl {

PackedError PackedError::of(const std::exception_ptr& error, Errc otherwise) {
  PackedError packed;
  const auto keep = [&](Errc code, std::string_view text) {
    packed.code = code;
    text.copy(packed.text.data(), packed.text.size() - 1);
  };
  try {
    std::rethrow_exception(error);
  } catch (const Error& own) {
    keep(own.code(), own.what());
  } catch (const std::bad_alloc&) {
    keep(Errc::memory, "out of memory");
  } catch (...) {
    keep(otherwise, current_cause());
  }
  return packed;
}

void PackedError::raise(const Communicator& communicator, Rank from) const {
  fail(code, "{} (on rank {})", text.data(), communicator.group()[from]);
}

Spread share_outcome(Communicator& communicator, const std::exception_ptr& error,
                     std::int64_t value, Errc otherwise) {
  const int size = communicator.size();
  std::array<std::int64_t, 3> least{error ? int{communicator.rank()} : size, value, ~value};
  run_collective(communicator, allreduce_in_place(View::of(&least, sizeof least), OperatorKind::min,
                                                  Element::int64));
  if (least[0] == size) return {least[1], ~least[2]};

  const Rank first{static_cast<int>(least[0])};
  PackedError packed =
      first == communicator.rank() ? PackedError::of(error, otherwise) : PackedError{};
  broadcast(communicator, View::of(&packed, sizeof packed), first);
  if (error) std::rethrow_exception(error);
  packed.raise(communicator, first);
}

}  // namespace weft::impl

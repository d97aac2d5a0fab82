#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "plan/verify/symbols.hpp"
#include "plan/verify/trace.hpp"

namespace weft::impl {

/// One buffer of symbols, which reports conflicting accesses that nothing orders.
class Memory {
 public:
  /// For the start and the end of a fragment, when no step runs.
  void store(std::size_t address, Symbols symbols);
  [[nodiscard]] std::vector<Symbols> load(std::size_t address, std::size_t size);

  [[nodiscard]] std::vector<Symbols> read(Trace& trace, EventId event, std::size_t address,
                                          std::size_t size);
  void write(Trace& trace, EventId event, std::size_t address, std::span<const Symbols> data);
  /// Gives a put's target its data, for the steps after `wait`. Nothing may have written it since.
  void land(Trace& trace, EventId put, EventId wait, std::size_t address,
            std::span<const Symbols> data);

 private:
  /// Lasts until the next one starts.
  struct Run {
    Term term = undefined_term;
    std::size_t position = 0;
    EventId writer = no_event;
    std::vector<EventId> readers;
  };
  using Runs = std::map<std::size_t, Run>;

  Runs::iterator cut(std::size_t address);

  Runs runs_{{0, Run{}}};
};

}  // namespace weft::impl

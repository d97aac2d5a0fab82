// The target's side of the commands that name memory. It trusts nothing in them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "window/commands.hpp"
#include "window/regions.hpp"

namespace weft::impl::window {

/// It needs the context entered.
class Server {
 public:
  /// Runs count from `base`.
  Server(std::byte* base, const Regions& regions, UpdateLock& lock)
      : base_{reinterpret_cast<std::uintptr_t>(base)}, regions_{regions}, lock_{lock} {}

  /// Takes the rest of the command from the batch, and appends its outcome and result to the reply
  /// if it has a result. Returns the outcome if the command has no result, or if the batch is
  /// malformed from here on.
  Outcome serve(const Command& command, MessageReader& batch, Message& reply);

 private:
  struct Work {
    Operation operation;
    std::span<const StridedRun> runs;
    std::size_t bytes = 0;
  };

  static std::optional<Work> read(const Command& command, MessageReader& batch);
  [[nodiscard]] Outcome check(const Work& work) const;
  void perform(const Work& work);
  void perform_atomically(const Work& work);

  std::uintptr_t base_;
  const Regions& regions_;
  UpdateLock& lock_;
  /// Scattered memory, packed.
  std::vector<std::byte> staging_;
};

}  // namespace weft::impl::window

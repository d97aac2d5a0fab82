// The target's side of the commands that name memory. It trusts nothing in them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/window/letter_reader.hpp"
#include "core/window/mailbox.hpp"
#include "core/window/regions.hpp"

namespace weft::impl::rma {

/// It needs the context entered.
class Server {
 public:
  /// Strips count from `base`.
  Server(std::byte* base, const Regions& regions, UpdateLock& lock)
      : base_{reinterpret_cast<std::uintptr_t>(base)}, regions_{regions}, lock_{lock} {}

  /// Takes the rest of the command from the batch, and appends its outcome and result to the reply
  /// if it has a result. Otherwise, or if the batch makes no sense from here on, it gives the
  /// outcome.
  Outcome serve(const Command& command, LetterReader& batch, Letter& reply);

 private:
  struct Work {
    Operation operation;
    std::span<const Strip> strips;
    std::size_t bytes = 0;
  };

  static std::optional<Work> read(const Command& command, LetterReader& batch);
  [[nodiscard]] Outcome judge(const Work& work) const;
  void perform(const Work& work);
  void perform_atomically(const Work& work);

  std::uintptr_t base_;
  const Regions& regions_;
  UpdateLock& lock_;
  /// Scattered memory, packed.
  std::vector<std::byte> staging_;
};

}  // namespace weft::impl::rma

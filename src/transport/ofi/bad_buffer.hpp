// Finds buffers that are not mapped as their use needs. A processor's copy of one ends in SIGSEGV,
// but a provider's ends in a hang, a broken connection or a message that is cut short.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "transport/transport.hpp"

namespace weft::impl {

/// This process's mappings at one moment. Reading them takes about 100 µs.
class MemoryMap {
 public:
  MemoryMap();

  /// As "the buffer of 8192 bytes at 0x7f00 is not mapped from byte 4096". Nothing for a good one.
  [[nodiscard]] std::optional<std::string> find_fault(std::span<std::byte> buffer,
                                                      Direction use) const;

 private:
  struct Mapping {
    std::uintptr_t start;
    std::uintptr_t end;
    Rights rights;
  };

  std::vector<Mapping> mappings_;
};

/// Two system calls, whatever the length. It sees every hole, but only the last page's protection.
bool looks_usable(std::span<std::byte> buffer, Direction use);

}  // namespace weft::impl

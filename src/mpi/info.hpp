#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mpi/handle_table.hpp"

namespace weft::mpi {

/// Keys and their values, in the order in which they were first set.
class Info {
 public:
  static inline constinit HandleTable<Info, MPI_Info, abi::Kind::info> table;

  using Entries = std::vector<std::pair<std::string, std::string>>;

  explicit Info(Entries entries = {}) : entries_{std::move(entries)} {}

  void set(std::string_view key, std::string_view value);
  [[nodiscard]] std::optional<std::string> get(std::string_view key) const;
  /// Whether it was there.
  bool erase(std::string_view key);
  [[nodiscard]] Entries entries() const;

 private:
  mutable std::mutex mutex_;
  Entries entries_;
};

MPI_Info create_info(Info::Entries entries);

inline constexpr const char* alignment_hint = "mpi_minimum_memory_alignment";
/// What that hint asks for, or 1. Fails unless it is a power of two.
std::size_t wanted_alignment(const Info* info);

/// The value of "mpi_memory_alloc_kinds": buffers must be in host memory.
inline constexpr const char* memory_kinds = "mpi,system";

}  // namespace weft::mpi

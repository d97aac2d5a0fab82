// What a call of either API is for, by its name.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace weft::impl {

enum class CallRole : std::uint8_t { other, polls, starts, waits, file };

/// `name` is without `weft::`.
inline CallRole role_of(std::string_view name) {
  const auto starts_with = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
  };
  if (starts_with({"MPI_Test", "MPI_Iprobe", "MPI_Improbe", "MPI_Request_get_status", "test",
                   "try_probe", "progress"})) {
    return CallRole::polls;
  }
  if (starts_with({"MPI_File_", "File"})) return CallRole::file;
  if (starts_with({"MPI_Wait", "Request::wait", "wait_"})) return CallRole::waits;
  if (starts_with({"MPI_Info", "MPI_Init", "MPI_Intercomm", "MPI_Is_", "indexed"})) {
    return CallRole::other;
  }
  return starts_with({"MPI_I", "MPI_Start", "Request::start", "i"}) ? CallRole::starts
                                                                    : CallRole::other;
}

}  // namespace weft::impl
